"""Everything that sampling reads, and the samplers that it builds for some of the reviews."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ..core.arrays import Array, Arrays
from ..core.levels import Levels
from ..core.ragged import gather_rows
from ..core.settings import FitSettings
from ..models.base import Inference, Labelled, Model, ModelInput
from ..models.held_topics import HeldTopics
from ..models.labeller import TopicLabeller
from ..models.registry import model_class
from ..text.corpus import encode
from ..text.restating import restating_topics
from ..text.tokens import Tokens
from ..text.vocabulary import Vocabulary
from .effects import EffectSampler, label_effects

INFERRED_REVIEWS = 10_000
"""Shares are inferred for so many reviews at a time, as the sentences' topics take much memory."""


@dataclass(frozen=True)
class SamplingInput:
    settings: FitSettings
    table: pl.DataFrame
    """The review table, without its text."""
    tokens: Tokens
    vocabulary: Vocabulary
    aspects: tuple[str, ...]
    """The ids of the seeded topics, which come first."""
    topic_counts: list[int]
    """The numbers of topics to choose from."""
    training_rows: Array
    levels: Levels | None
    """Of every review, with held-out ratings hidden. None if there are no ratings to explain."""
    polarity: Array | None
    """(clauses,) int8: praise 1, complaint -1, neither 0. None if the labels, and so the effects, come later."""
    labelled: Labelled | None = None

    def model(self, topics: int, rows: Array) -> Model:
        chosen = model_class(self.settings.model)
        given = ModelInput(
            corpus=encode(self.tokens.take(rows), self.vocabulary, chosen.unit),
            topics=topics,
            settings=self.settings,
            seed_topic=self.vocabulary.seed_topic,
            levels=self.levels and replace(self.levels, index=self.levels.index[rows]),
            aspects=self.aspects,
            table=self.table[rows],
            vocabulary=self.vocabulary,
            labelled=self.labelled,
        )
        return chosen(given)

    def effect_sampler(self, model: Model, rows: Array, drivers: list[int]) -> EffectSampler | None:
        """The sampler of effects for a model of these rows.

        None without ratings, without driver topics, or if the model's chains draw no labels.
        """
        if model.given.levels is None or self.polarity is None or not drivers:
            return None
        clauses = gather_rows(self.tokens.review_clause_start, rows)[1]
        if (draw_labels := model.label_draws(self.polarity[clauses], drivers)) is None:
            return None
        return EffectSampler.of(label_effects(drivers), draw_labels, model.given.levels, model.given.table["item"])

    def held_topics(self, model: Model, parameters: Arrays) -> HeldTopics:
        """The regression of a model of the training reviews, given its topics. The shares come from the words alone."""
        rows = self.training_rows
        parts = (self.infer(parameters, part) for part in np.array_split(rows, -(-len(rows) // INFERRED_REVIEWS)))
        shares, weights = zip(*((part.share, part.share_weight) for part in parts), strict=True)
        return HeldTopics(model.given, np.concatenate(shares), np.concatenate(weights))

    def restating(self, parameters: Arrays) -> list[int]:
        """The free topics that only restate the verdict."""
        found = restating_topics(self.vocabulary.terms, parameters["word_probabilities"])
        return [topic for topic in found if topic >= len(self.aspects)]

    def labeller(self, parameters: Arrays) -> TopicLabeller:
        return TopicLabeller(model_class(self.settings.model), self.vocabulary, parameters)

    def infer(self, parameters: Arrays, rows: Array) -> Inference:
        return self.labeller(parameters).infer(self.tokens.take(rows))[1]

    def rating_error(self, inference: Inference, rows: Array) -> float | None:
        ratings = self.table["rating"].to_numpy()[rows]
        if inference.predicted is None or np.isnan(ratings).all():
            return None
        return float(np.sqrt(np.nanmean((inference.predicted - ratings) ** 2)))
