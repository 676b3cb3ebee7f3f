"""The one way to open a fit, with its topic edits and a filter, and to compute a report on it. Both are cached."""

import inspect
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy.orm import Session

from ...engine.core.arrays import pack, unpack
from ...engine.core.errors import InputError, LimitError
from ...engine.core.record import Record
from ...engine.core.report import Report
from ...engine.editing.edits import Edits, merges, relabel, theme_merges
from ...engine.editing.merging import merge_topics
from ...engine.editing.theme_merging import merge_themes
from ...engine.reports.side_by_side import FitComparison, side_by_side
from ...engine.reports.summary import Summary, summary
from ...engine.result.filters import NO_FILTERS, Filters
from ...engine.result.fit import Fit
from ...engine.result.theme_naming import with_own_theme_names
from ..datasets.datasets import get_dataset
from ..datasets.reviews import load_reviews
from ..kit.database import upsert
from ..tables.fits import FitRow
from ..tables.reports import MergedEffects
from . import cache, results
from .fits import finished_fit, list_fits, shows_newer_reviews
from .stored_edits import edit_rows, edits_for

SomeReport = TypeVar("SomeReport", bound=Report)

SIDE_BY_SIDE = 6
MAX_EXPORT_ROWS = 100_000


@dataclass(frozen=True)
class Snapshot:
    """Which reviews and topic edits a fit is shown with. None means those of now. Deleted reviews are never shown."""

    revision: int | None = None
    """The dataset's revision. Reviews that were added or changed between the fit and this revision are scored."""
    edits: Edits | None = None


NOW = Snapshot()
AS_FITTED = Snapshot(revision=0, edits={})
"""No newer reviews and no edits."""


def take_snapshot(session: Session, fit_id: str) -> Snapshot:
    """What `NOW` means at this moment."""
    return Snapshot(*_revision_and_edits(session, finished_fit(session, fit_id), NOW))


def open_fit(session: Session, fit_id: str, filters: Filters = NO_FILTERS, snapshot: Snapshot = NOW) -> Fit:
    """The result is shared between callers, so do not change it."""
    row = finished_fit(session, fit_id)
    return _open(session, row, *_revision_and_edits(session, row, snapshot), filters)


def report(
    session: Session,
    fit_id: str,
    function: Callable[..., SomeReport],
    /,
    filters: Filters = NO_FILTERS,
    snapshot: Snapshot = NOW,
    **parameters: Any,
) -> SomeReport:
    """`function(fit, **parameters)`. The result is shared between callers, so do not change it."""
    row = finished_fit(session, fit_id)
    revision, edits = _revision_and_edits(session, row, snapshot)
    key = row.id, row.dataset.deletions, revision, repr(edits), filters, function, repr(sorted(parameters.items()))
    return cache.get(key, lambda: function(_open(session, row, revision, edits, filters), **parameters))


def fit_summary(session: Session, fit_id: str) -> Summary:
    """The stored summary, unless reviews have been deleted since it was written."""
    row = finished_fit(session, fit_id)
    if row.deletions == row.dataset.deletions:
        return results.load_summary(session, row)
    return report(session, fit_id, summary, snapshot=AS_FITTED)


def fit_record(session: Session, fit_id: str) -> Record:
    """The same for the record, as fitted."""
    row = finished_fit(session, fit_id)
    if row.deletions == row.dataset.deletions:
        return results.load_record(session, fit_id)
    return open_fit(session, fit_id, snapshot=AS_FITTED).record


def unpaged(
    session: Session, fit_id: str, function: Callable[..., Report], /, filters: Filters = NO_FILTERS, **parameters: Any
) -> Report:
    """The report with all its rows, if it is one that comes in pages.

    It is for a file that may be passed on, so under a filter its themes are named from the filtered reviews alone.
    """
    fit = open_fit(session, fit_id, filters)
    renames = bool(filters and fit.record.themes)
    fit = with_own_theme_names(fit) if renames else fit
    if "cursor" not in inspect.signature(function).parameters:
        return function(fit, **parameters) if renames else report(session, fit_id, function, filters, **parameters)
    if (total := getattr(function(fit, **parameters, limit=1), "total", 0)) > MAX_EXPORT_ROWS:
        raise LimitError(
            f"A download holds {MAX_EXPORT_ROWS:,} rows, and this one would have {total:,}. "
            "Narrow the filter, or take the Parquet export."
        )
    return function(fit, **parameters, limit=MAX_EXPORT_ROWS)


def compare_fits(session: Session, dataset_id: str, fit_ids: Sequence[str] | None = None) -> FitComparison:
    """These fits of the dataset side by side, by default the current one and the latest few that succeeded."""
    dataset = get_dataset(session, dataset_id)
    finished = [row.id for row in list_fits(session, dataset_id) if row.job.status == "succeeded"]
    latest = [fit_id for fit_id in finished if fit_id != dataset.current_fit][: SIDE_BY_SIDE - 1]
    chosen = tuple(fit_ids or (fit_id for fit_id in finished if fit_id in (dataset.current_fit, *latest)))
    for fit_id in chosen:
        if fit_id not in finished:
            raise InputError(f"{fit_id[:40]!r} is no finished fit of this dataset. Choose from its fits.")
    opened = ((fit_id, open_fit(session, fit_id, snapshot=AS_FITTED)) for fit_id in chosen)
    return cache.get((chosen, dataset.deletions), lambda: side_by_side(opened))


def _revision_and_edits(session: Session, row: FitRow, snapshot: Snapshot) -> tuple[int, Edits]:
    # SQLAlchemy caches a row only while something refers to it, and one page asks for this row many times.
    session.info["opened fit"] = row
    revision, edits, dataset = snapshot.revision, snapshot.edits, row.dataset
    if revision is None:
        revision = dataset.revision if shows_newer_reviews(row) else row.revision
    if row.read_revision is not None:
        revision = min(revision, row.read_revision)
    if edits is None:
        stored = edit_rows(session, dataset.id)
        edits = edits_for(stored, row, open_fit(session, row.id, snapshot=AS_FITTED).record) if stored else {}
    return max(revision, row.revision), edits


def _open(session: Session, row: FitRow, revision: int, edits: Edits, filters: Filters) -> Fit:
    """Each step is cached under the key of the step before it, plus whatever this step depends on."""
    key: tuple[object, ...] = row.id, row.dataset.deletions
    fit = cache.get(key, lambda: results.read_fit(session, row))
    if revision > row.revision:
        key += (revision,)
        fit = cache.get(key, lambda: _follow(session, row, fit, revision))
    topics, themes = merges(fit, edits), theme_merges(fit, edits)
    if topics or themes:
        key += (json.dumps(topics | themes),)
        fit = cache.get(key, lambda: merge_themes(_merge(session, row.id, fit, topics) if topics else fit, themes))
    if filters:
        fit = cache.get((*key, filters), lambda: filters.apply(fit))
    return relabel(fit, edits)


def _follow(session: Session, row: FitRow, fit: Fit, revision: int) -> Fit:
    """A fit with an encoder reads nothing here. It takes what the job in `newer_reviews` has stored."""
    scored = None if row.read_revision is None else results.load_newer(session, row, fit)
    return fit.follow(load_reviews(session, row.dataset_id, as_of=revision).table, scored)


def _merge(session: Session, fit_id: str, fit: Fit, targets: dict[str, str]) -> Fit:
    key = {"fit_id": fit_id, "merges": json.dumps(targets)}
    if stored := session.get(MergedEffects, key):
        return merge_topics(fit, targets, unpack(stored.draws)["stars"])
    merged = merge_topics(fit, targets)
    draws = pack({"stars": merged.draws["stars"]})
    session.execute(upsert(MergedEffects).values(**key, draws=draws).on_conflict_do_nothing())
    return merged
