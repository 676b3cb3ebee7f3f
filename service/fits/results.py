"""A finished fit in the database: its parts as blobs, and its summaries as plain tables."""

import io
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from ...engine.core.errors import LimitError
from ...engine.reading import read_reviews
from ...engine.reports.summary import Summary
from ...engine.result import storage
from ...engine.result.fit import Fit
from ...engine.result.scorer import Scorer
from ..datasets.reviews import MAX_BATCH, ReviewIn, load_reviews
from ..kit import blobs
from ..kit.errors import NotFoundError
from ..kit.memo import Memo
from ..tables.datasets import Dataset
from ..tables.fits import FitDriver, FitRow, FitState, FitTopic, FitWord
from .fits import finished_fit

SUMMARY = "summary.json"
MOST_SCORED = 100_000
"""With more new reviews than this, reports wait for the next fit rather than score them all on a request."""
SCORED_FIELDS = {"id", "text", "rating", "item", "author"}
"""All that a score depends on."""

_fits: Memo[Fit] = Memo(3)
_followed: Memo[Fit] = Memo(2)
_scorers: Memo[Scorer] = Memo(8)


def _prefix(row: FitRow) -> str:
    return f"fits/{row.id}/parts/"


def stage_parts(dataset_id: str, fit: Fit, summary: Summary) -> dict[str, str]:
    """The slow half of saving, which holds no lock for long."""
    parts = storage.to_parts(fit) | {SUMMARY: summary.model_dump_json().encode()}
    return {name: blobs.stage(dataset_id, io.BytesIO(data)) for name, data in parts.items()}


def publish(session: Session, row: FitRow, fit: Fit, summary: Summary, staged: dict[str, str]) -> None:
    for name, blob in staged.items():
        blobs.publish(session, blob, _prefix(row) + name)
    row.version, row.reviews, row.verdict = fit.record.version, fit.reviews.height, summary.verdict.level
    if summary.holdout:
        row.rmse, row.r2 = summary.holdout.rmse, summary.holdout.r2
    for topic in summary.topics:
        session.add(FitTopic(fit_id=row.id, topic=topic.id, name=topic.name, share=topic.share))
        session.add_all(
            FitWord(fit_id=row.id, topic=topic.id, rank=n, word=word) for n, word in enumerate(topic.words, 1)
        )
    for driver in summary.drivers:
        figures = driver.model_dump(include={"topic", "kind", "stars", "low", "high", "reach"})
        session.add(FitDriver(fit_id=row.id, **figures))
    for state in summary.states:
        for topic_id, found in state.topics.items():
            figures = found.model_dump(include={"share", "sentiment"})
            session.add(FitState(fit_id=row.id, topic=topic_id, state=state.state, reviews=state.reviews, **figures))
    session.flush()


def _load_parts(session: Session, row: FitRow, names: Iterable[str]) -> dict[str, bytes]:
    parts = {}
    for name in names:
        if (data := blobs.load(session, _prefix(row) + name)) is None:
            raise NotFoundError("This fit has just been deleted. Choose another.")
        parts[name] = data
    return parts


def read_fit(session: Session, fit_id: str) -> Fit:
    """The fit with the reviews that it was fitted on, less any deleted since."""
    row = finished_fit(session, fit_id)
    names = {name.removeprefix(_prefix(row)) for name in blobs.names(session, _prefix(row))}
    parts = _load_parts(session, row, names | {*storage.SCORER_PARTS})
    return storage.from_parts(parts, load_reviews(session, row.dataset_id, as_of=row.revision).table)


def load_fit(session: Session, fit_id: str) -> Fit:
    """`read_fit` through a cache. The result is shared: do not change it."""
    row = finished_fit(session, fit_id)
    deletions = session.scalar(select(Dataset.deletions).where(Dataset.id == row.dataset_id))
    return _fits.get((row.id, deletions), lambda: read_fit(session, fit_id))


def edition(session: Session, fit_id: str) -> tuple[int, int]:
    """Changes whenever `load_on_show` would: the dataset's deletions, and the revision whose reviews are shown."""
    row = finished_fit(session, fit_id)
    session.info["shown"] = row  # A session forgets a row that nothing holds, and a page asks for this one many times.
    dataset = row.dataset
    follows = dataset.current_fit == row.id and dataset.reviews <= (row.reviews or 0) + MOST_SCORED
    return dataset.deletions, dataset.revision if follows else row.revision


def load_on_show(session: Session, fit_id: str) -> Fit:
    """The fit as reports show it. The current fit also scores the reviews that were added or changed after it."""
    row, fit, (deletions, revision) = finished_fit(session, fit_id), load_fit(session, fit_id), edition(session, fit_id)
    if revision == row.revision:
        return fit
    return _followed.get(
        (row.id, deletions, revision), lambda: fit.follow(load_reviews(session, row.dataset_id, as_of=revision).table)
    )


def load_scorer(session: Session, fit_id: str) -> Scorer:
    row = finished_fit(session, fit_id)
    return _scorers.get(row.id, lambda: storage.scorer_from_parts(_load_parts(session, row, storage.SCORER_PARTS)))


def load_summary(session: Session, fit_id: str) -> Summary:
    return Summary.model_validate_json(_load_parts(session, finished_fit(session, fit_id), [SUMMARY])[SUMMARY])


def score(session: Session, fit_id: str, reviews: Sequence[ReviewIn]) -> list[dict[str, Any]]:
    """One result per review, in order. Nothing is stored."""
    if len(reviews) > MAX_BATCH:
        raise LimitError(f"The request has more than the limit of {MAX_BATCH:,} reviews. Send several.")
    scorer = load_scorer(session, fit_id)
    if not reviews:
        return []
    rows = [review.model_dump(include=SCORED_FIELDS, exclude_none=True) for review in reviews]
    given = {field for row in rows for field in row}
    named: dict[str, Any] = {role: role if role in given else "none" for role in SCORED_FIELDS - {"id"}}
    return scorer.score(read_reviews(rows, for_scoring=True, **named).table)
