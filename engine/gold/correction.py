"""Reach and gain, corrected for the fit's mistakes in reading by a random sample that people have labelled."""

from typing import Literal

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from ..core.annotations import LIKELY
from ..core.arrays import Array
from ..core.effect_kinds import KINDS
from ..core.errors import InputError
from ..core.record import LABEL_KINDS, Record, ThemeKind
from ..core.report import Estimate, Report
from ..result.fit import Fit
from ..stats.prediction_powered import corrected_share, strata_of
from ..stats.scores import estimate
from ..text.tokens import tokenise
from .agreement import gold_set
from .gold_sets import GoldSource, aspect_names, read_labels
from .polarities import labelled_as
from .spelling import ids_meant
from .stored_labels import SIGNS, locate, stored_mentions
from .teaching import has_learnt

FEWEST_ENTRIES = 50
LEAST_WITH_POLARITY = 0.95
"""An entry with no aspect never lacks a polarity, so leaving out many of the others would bias the sample."""
MOST_REVIEWS = 50_000
"""Sentences are counted in at most this many reviews."""


class CorrectedDriver(BaseModel):
    topic: str
    name: str
    kind: ThemeKind
    labelled: int = Field(description="The sample's entries that make this complaint or praise, as people read them.")
    reach_as_read: float = Field(description="The share of reviews with it, as the fit reads them.")
    reach: Estimate = Field(description="The share as the raters would read them.")
    gain: Estimate | None = Field(description="The change in average stars if it stopped. Null if it has no effect.")


class CorrectedDrivers(Report):
    """Intervals are 95%. They allow for the size of the sample, and a gain's for the effect's uncertainty too."""

    entries: int = Field(description="The labelled entries that the correction rests on.")
    unit: Literal["review", "sentence"]
    split: Literal["all", "test"] = Field(description="A fit that learnt from labels is corrected by the test split.")
    drivers: list[CorrectedDriver]

    def of(self, topic: str, kind: str | None) -> CorrectedDriver | None:
        return next((row for row in self.drivers if (row.topic, row.kind) == (topic, kind)), None)


def corrected_drivers(fit: Fit, gold: GoldSource) -> CorrectedDrivers:
    """Each labelled aspect's complaints and praise, by prediction-powered inference.

    `gold` must be a simple random sample of the fit's own reviews or of their sentences, with `review_id` and
    `polarities`. Entries of other reviews are left out, so a filtered fit is corrected by its own part of the sample.
    """
    split: Literal["all", "test"] = "test" if has_learnt(fit) else "all"
    labels = read_labels(gold)
    entries, places = _usable(fit, gold_set(labels), split)
    rows = places["row"].to_numpy()
    is_whole = (fit.reviews["text"].gather(rows).str.strip_chars() == entries["text"].str.strip_chars()).all()
    reviews = np.unique(rows, return_inverse=True)[1]
    counted = np.arange(0, fit.reviews.height, 1 if is_whole else fit.reviews.height // MOST_REVIEWS + 1)
    units = np.ones(len(counted)) if is_whole else np.diff(tokenise(fit.reviews["text"].gather(counted)).review_start)

    drivers, topics = [], _aspects_by_topic(fit.record, aspect_names(labels))
    for kind in LABEL_KINDS:
        chances = getattr(fit.annotations, kind)
        in_review = chances >= LIKELY if is_whole else _sentences_found(fit, kind)
        in_entry = in_review[rows] if is_whole else stored_mentions(fit, entries, kind, likely_only=True) > 0
        for k, names in topics.items():
            truth = labelled_as(kind, entries["polarities"], names).sum(axis=1) > 0
            strata = strata_of(in_entry[:, k], in_review[rows, k] > 0)
            reach, draws = corrected_share(in_review[counted, k].astype(int), units, strata, truth, reviews)
            topic = fit.record.topics[k]
            drivers.append(
                CorrectedDriver(
                    topic=topic.id,
                    name=topic.name,
                    kind=kind,
                    labelled=truth.sum(),
                    reach_as_read=chances[:, k].mean(dtype=np.float64),
                    reach=estimate(reach, draws),
                    gain=_gain(fit, topic.id, kind, reach, draws),
                )
            )
    drivers.sort(key=lambda row: (row.kind, -abs(row.gain.value if row.gain else 0), -row.reach.value))
    return CorrectedDrivers(entries=len(rows), unit="review" if is_whole else "sentence", split=split, drivers=drivers)


def _usable(fit: Fit, entries: pl.DataFrame, split: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The entries that may correct the fit, and where they are in its reviews."""
    if split == "test":
        entries = entries.filter(split="test")
    entries = entries.filter(locate(fit, entries)["first"].is_not_null())
    with_aspects = entries.filter(pl.col("aspects").list.len() > 0)
    if with_aspects["polarities"].count() < LEAST_WITH_POLARITY * with_aspects.height:
        raise InputError("The labels do not say which aspects are complaints and praise. Give each aspect a polarity.")
    entries = entries.drop_nulls("polarities")
    if entries.height < FEWEST_ENTRIES:
        which = " in the test split, since it learnt from labels" * (split == "test")
        raise InputError(
            f"A correction needs {FEWEST_ENTRIES} labelled entries of this fit's own reviews{which}, and there are "
            f"{entries.height}. Label more, name each one's review by its id, or widen any filter."
        )
    return entries, locate(fit, entries)


def _aspects_by_topic(record: Record, names: list[str]) -> dict[int, list[str]]:
    """By index, each shown topic's names in the labels. One that took in an aspect with no labels is left out."""
    meant = ids_meant(names, {topic.id: topic.name for topic in record.topics})
    found = {}
    for k, topic in enumerate(record.topics):
        parts = [topic, *(one for one in record.topics if one.merged_into == topic.id)]
        own = [name for name, id in meant.items() if id in {part.id for part in parts}]
        if own and not topic.hidden and all(part.id in meant.values() for part in parts if part.is_aspect):
            found[k] = own
    if not found:
        raise InputError("No aspect of the labels is a topic's id or name. Name the aspects as the fit does.")
    return found


def _sentences_found(fit: Fit, kind: ThemeKind) -> Array:
    """(reviews, topics): how many of each review's sentences the fit reads as this kind of opinion."""
    said = fit.annotations.mentions.filter(pl.col("probability") >= LIKELY, pl.col("polarity") == SIGNS[kind])
    said = said.unique(["review", "sentence_start", "topic"])
    counts = np.zeros(fit.annotations.mention.shape, np.int32)
    np.add.at(counts, (said["review"].to_numpy(), said["topic"].to_numpy()), 1)
    return counts


def _gain(fit: Fit, topic: str, kind: ThemeKind, reach: float, draws: Array) -> Estimate | None:
    effects = [(effect.topic, effect.kind) for effect in fit.record.effects]
    if (topic, kind) not in effects:
        return None
    stars = fit.draws["stars"][:, :, effects.index((topic, kind))].ravel().astype(np.float64)
    per_star = KINDS[kind].gain(fit.written_share, 1.0) or 0
    return estimate(per_star * reach * stars.mean(), per_star * draws * np.resize(stars, len(draws)))
