"""Gathers the labels that a dataset's next fit learns from, and the reviews that no fit may learn from."""

from collections.abc import Iterator
from typing import cast

import polars as pl
from sqlalchemy import select
from sqlalchemy.orm import Session

from ...engine.gold.agreement import gold_set
from ...engine.gold.gold_sets import split_of
from ...engine.gold.spelling import with_topic_ids
from ...engine.gold.spot_checks import Judgement, taught
from ...engine.gold.teaching import training_spans
from ...engine.models.registry import model_class
from ..datasets.datasets import get_dataset
from ..datasets.reviews import MAX_BATCH, current_versions
from ..fits import fits
from ..tables.gold import Correction, Entry, Sample, SpotCheckRow, SpotSentence
from ..tables.reviews import Review
from . import samples
from .aspects import seeded_topics

SPAN_SCHEMA = pl.Schema(
    {
        "review": pl.String(),
        "key": pl.Int64(),
        "start": pl.Int64(),
        "stop": pl.Int64(),
        "aspects": pl.List(pl.String()),
        "asked": pl.List(pl.String()),
        "split": pl.String(),
    }
)


def test_reviews(session: Session, dataset_id: str) -> pl.DataFrame:
    """The ids, as the column `review`, that any of the dataset's samples keeps for testing."""
    drawn = session.scalars(select(Review.id).join(Entry).where(Review.dataset_id == dataset_id))
    return pl.DataFrame({"review": sorted({one for one in drawn if split_of(one) == "test"})}, {"review": pl.String})


def label_spans(session: Session, dataset_id: str, revision: int) -> pl.DataFrame | None:
    """The spot checks, training labels and corrections of the reviews at this revision, then every test review.

    An aspect that names a seeded topic of the current fit, perhaps as the analyst renamed it, becomes its id.
    """
    rows = list(_spot_check_spans(session, dataset_id))
    for sample in session.scalars(select(Sample).where(Sample.dataset_id == dataset_id).order_by(Sample.created_at)):
        query = select(Entry.number, Entry.review_key, Entry.start, Entry.stop).where(Entry.sample_id == sample.id)
        spans = {str(number): span for number, *span in session.execute(query)}
        gold = gold_set(samples.labels(session, sample.id)).filter(pl.col("split") == "train")
        for entry, review, aspects in gold.select("entry", "review", "aspects").iter_rows():
            rows.append((review, *spans[entry], aspects, list(sample.aspects), "train"))
    columns = Review.id, Review.key, Correction.start, Correction.stop, Correction.aspects, Correction.asked
    corrected = select(*columns).join(Correction).where(Correction.dataset_id == dataset_id)
    rows += [(*row, "train") for row in session.execute(corrected.order_by(Correction.created_at))]
    train = pl.DataFrame(rows, SPAN_SCHEMA, orient="row")
    if rows:
        # Offsets into another version of a review would point at the wrong words.
        batches = train.select("review").unique().iter_slices(MAX_BATCH)
        versions = [current_versions(session, dataset_id, ids["review"].to_list(), as_of=revision) for ids in batches]
        train = train.filter(pl.col("key").is_in(pl.concat(versions)["key"].implode()))
        topics = seeded_topics(session, get_dataset(session, dataset_id).current_fit)
        train = with_topic_ids(train, {topic.id: topic.name for topic in topics})
    test = test_reviews(session, dataset_id).with_columns(split=pl.lit("test"))
    both = pl.concat([train, test], how="diagonal").drop("key")
    return both if both.height else None


def _spot_check_spans(session: Session, dataset_id: str) -> Iterator[tuple[object, ...]]:
    """A sentence is about a topic if one of its clauses is. That it is not, is known of the judged clause alone."""
    query = select(SpotCheckRow, SpotSentence, Review.id).select_from(SpotCheckRow).join(SpotSentence).join(Review)
    query = query.where(SpotCheckRow.dataset_id == dataset_id, SpotSentence.answer.is_not(None))
    for check, one, review in session.execute(query.order_by(SpotCheckRow.created_at, SpotSentence.number)):
        if (aspects := taught(cast(Judgement, one.answer), check.topics, is_theme=check.is_theme)) is not None:
            span = (one.sentence_start, one.sentence_stop) if aspects else (one.start, one.stop)
            yield review, one.review_key, *span, aspects, check.topics, "train"


def corrected_or_checked(session: Session, dataset_id: str, besides_fit: str) -> set[str]:
    """The ids of reviews that may have taught this fit by a correction, or by a spot check of another fit."""
    corrected = select(Review.id).join(Correction).where(Correction.dataset_id == dataset_id)
    judged = select(Review.id).join(SpotSentence).join(SpotCheckRow).where(SpotCheckRow.dataset_id == dataset_id)
    judged = judged.where(SpotCheckRow.fit_id.is_distinct_from(besides_fit), SpotSentence.answer.is_not(None))
    return {*session.scalars(corrected), *session.scalars(judged)}


def usable_labels(session: Session, fit_id: str) -> int:
    """How many labelled sentences and reviews a re-fit of this fit would learn from."""
    row = fits.get_fit(session, fit_id)
    use = model_class(row.settings["model"]).learns_from_labels
    if use is None or (spans := label_spans(session, row.dataset_id, row.dataset.revision)) is None:
        return 0
    # A correction also teaches what a sentence is not about. A prior is learnt only from the aspects that were given.
    names = pl.col("asked" if use == "corrections" else "aspects")
    topics = {topic.id: topic.id for topic in seeded_topics(session, fit_id)}
    train = with_topic_ids(training_spans(spans), topics)
    return train.filter(names.list.eval(pl.element().is_in(list(topics))).list.any()).height
