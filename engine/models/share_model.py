"""What Büschken and Allenby's three models share: their priors, and the rating regression on topic shares."""

import numpy as np
from pydantic import JsonValue

from ..core.arrays import Array, Arrays
from ..core.record import DriverKind, Topic
from ..kernels.tables import as_lane_table
from ..text.corpus import Corpus
from .assignments import mean_word_probabilities, word_fit
from .base import Inference, Model, ModelInput, expected_shares, unit_chances
from .share_regression import ShareRegression, predict_ratings

FORMED_SWEEPS = 300
"""In fewer sweeps the topics may not have formed. Holding them still, or judging only their shares, would hide that."""
LEAPS = 0.5
"""The share of sweeps with a joint move of the regression, where its draws are kept. One costs about a sweep."""


class ShareModel(Model):
    """θ ~ Dirichlet(5 / topics) and φ ~ Dirichlet(100 / terms), as in the paper's appendix A.5.5."""

    def __init__(self, given: ModelInput) -> None:
        super().__init__(given)
        self.share_prior = np.full(given.topics, given.settings.share_prior or 5 / given.topics)
        self.word_prior = given.settings.word_prior or 100 / given.corpus.terms
        self.regression = ShareRegression(given.levels, given.topics, leaps=0.0 if self.holds_topics() else LEAPS)

    def holds_topics(self) -> bool:
        settings = self.given.settings
        formed = settings.sweeps is None or settings.sweeps >= FORMED_SWEEPS
        return self.given.levels is not None and settings.preset != "paper" and formed

    def word_prior_row(self) -> Array:
        return as_lane_table(np.full(self.given.topics, self.word_prior))

    def effects(self) -> list[tuple[int, DriverKind]]:
        return self.regression.effects()

    def word_probabilities(self, state: Arrays) -> Array:
        return mean_word_probabilities(state["word_topic"][:, : self.given.topics] + self.word_prior)

    def parameters(self, state: Arrays) -> Arrays:
        own = {"word_probabilities": self.word_probabilities(state), "share_prior": self.share_prior}
        return own | self.regression.parameters(state)

    def draw(self, state: Arrays, rng: np.random.Generator) -> Arrays:
        fit = word_fit(state["word_topic"][:, : self.given.topics], self.word_probabilities(state))
        return self.regression.draw(state) | {"log_likelihood": fit}

    @classmethod
    def infer(cls, corpus: Corpus, parameters: Arrays, tables: Arrays) -> Inference:
        return cls.inferred(*unit_chances(corpus, tables["log_words"], parameters["share_prior"]), parameters)

    @staticmethod
    def inferred(mention: Array, counts: Array, log_likelihood: Array, parameters: Arrays) -> Inference:
        """Add the shares and the rating that follow from each review's expected topic counts."""
        shares = expected_shares(counts, parameters["share_prior"])
        weight = counts.sum(axis=1) + parameters["share_prior"].sum()
        return Inference(mention, shares, log_likelihood, predict_ratings(shares, weight, parameters), weight)

    def details(self, parameters: Arrays, draws: Arrays, topics: list[Topic]) -> dict[str, JsonValue]:
        return self.regression.details(draws) | ({"topics_held": self.holds_topics()} if self.effects() else {})
