"""A re-fit of many reviews, of which few are new, keeps the earlier model and reads only those."""

import hashlib
from dataclasses import replace
from datetime import timedelta
from importlib.metadata import version

import polars as pl

from ...core.errors import EncoderUnavailableError
from ...core.record import TopicChanges
from ...core.settings import FitSettings
from ...gold.teaching import saw_held_out
from ...reading.table import Reviews
from ...result.fit import Fit, matching_rows
from ...sampling.loop import Checkpoints
from ..learnt import Learnt
from ..meaning import wanted_encoder
from ..topic_setup import inherited_settings
from .sample import rating_counts

MOST_NEW_SHARE, MOST_AGE = 0.05, timedelta(days=14)
"""A model is learnt again once the reviews have grown by this share since it was learnt, or reach this much later."""
KEPT = "Few reviews have come since the model was learnt, so this re-fit kept its topics and themes."
ENCODER_CHECKPOINT = "kept-encoder"


def labels_digest(labels: pl.DataFrame | None) -> str:
    return "" if labels is None or labels.is_empty() else hashlib.sha256(labels.write_json().encode()).hexdigest()


def kept_model(
    previous: Fit, reviews: Reviews, table: pl.DataFrame, settings: FitSettings, labels: pl.DataFrame | None
) -> Learnt | None:
    """The earlier fit without its effects, or None if anything that it learnt from has changed too much.

    `table` holds those of the `reviews` that have a text.
    """
    record, sample = previous.record, previous.record.sample
    if sample is None or record.verdict.level != "trusted" or record.removed_reviews:
        return None
    if previous.scorer.meaning and previous.scorer.meaning.words is None:
        return None
    # A merge is only a view: the model would go on reading new reviews into the topics and themes as fitted.
    if any(one.merged_into for one in record.topics) or any(one.merged_into for one in record.themes):
        return None
    before = record.version, record.settings, record.encoder, record.scale, sample.labels
    now = version("whystars"), inherited_settings(settings, previous), wanted_encoder(settings), reviews.scale
    if before != (*now, labels_digest(labels)) or saw_held_out(previous.reviews, reviews.table):
        return None
    # The model may hold words of a review that has gone. A fit of a filtered fit has lost most of its reviews.
    if previous.reviews.height < sample.of or (matching_rows(previous.reviews, table, ["id"]) < 0).any():
        return None
    latest = table.select(pl.max("date")).item()
    is_stale = sample.until is not None and latest is not None and latest - sample.until > MOST_AGE
    if is_stale or _ratings_differ(previous.reviews, table):
        return None
    edited = sample.edited + _edited(previous, table)
    if table.height - sample.of + edited > MOST_NEW_SHARE * sample.of:
        return None
    same = {
        "effects": [],
        "sample": sample.model_copy(update={"inherited": True, "edited": edited}),
        "themes": [theme.model_copy(update={"new": False}) for theme in record.themes],
        "topic_changes": TopicChanges(kept=[topic.id for topic in record.topics], new=[], vanished=[]),
        "notes": list(dict.fromkeys([*record.notes, KEPT])),
    }
    return Learnt(replace(previous, record=record.model_copy(update=same)), None, rated=bool(record.effects))


def can_read_on(previous: Fit, table: pl.DataFrame, store: Checkpoints) -> bool:
    """False if the earlier model needs an encoder for the table's new reviews, and that encoder cannot be had.

    The first worker to ask decides, since all the fit's checkpoints depend on the answer.
    """
    if previous.scorer.meaning is None:
        return True
    if (answer := store.load(ENCODER_CHECKPOINT)) is None:
        try:
            if previous.lacks(table).any():
                previous.scorer.meaning.reader.open()
            answer = b"yes"
        except EncoderUnavailableError:
            answer = b"no"
        store.save(ENCODER_CHECKPOINT, answer)
    return answer == b"yes"


def _ratings_differ(earlier: pl.DataFrame, table: pl.DataFrame) -> bool:
    """Whether the reviews with a rating, or with one of the sub-ratings, have more than doubled or halved."""
    before, now = rating_counts(earlier), rating_counts(table)
    return before.keys() != now.keys() or any(not count / 2 <= now[name] <= 2 * count for name, count in before.items())


def _edited(previous: Fit, table: pl.DataFrame) -> int:
    return int(previous.lacks(table).sum()) - (table.height - previous.reviews.height)
