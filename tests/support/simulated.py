"""Synthetic reviews from Büschken and Allenby's generative model (appendix A.5), with the truth behind them."""

import itertools
from dataclasses import dataclass

import numpy as np
import polars as pl

from support.proofs import categorical
from whystars import FitSettings
from whystars.engine.core.levels import Levels
from whystars.engine.models.base import ModelInput
from whystars.engine.models.registry import model_class
from whystars.engine.models.share_model import LEAPS
from whystars.engine.models.share_regression import ShareRegression
from whystars.engine.sampling.alignment import match_topics
from whystars.engine.text.corpus import Corpus

TERMS = 1000
SPELLINGS = np.array(["zq" + "".join(letters) for letters in itertools.product("bcdfghjklm", repeat=3)])
COEFFICIENTS = np.array([1, -2, 1.8, 0]) - 0.5
NOISE_VARIANCE = 0.2
STICKINESS = np.array([0.12, 0.02, 0.05, 0.40])


@dataclass(frozen=True)
class Simulated:
    corpus: Corpus
    level: np.ndarray
    cuts: np.ndarray
    word_probabilities: np.ndarray
    shares: np.ndarray
    token_topic: np.ndarray
    alpha: float
    beta: float

    def model(self, name):
        """With the true number of topics, priors and outer cut points, so that estimates are on the true scale."""
        topics, levels = self.shares.shape[1], Levels(self.level, np.arange(1.0, 6), 0)
        settings = FitSettings(model=name, share_prior=self.alpha, word_prior=self.beta)
        model = model_class(name)(ModelInput(self.corpus, topics, settings, np.full(TERMS, -1), levels))
        model.regression = ShareRegression(levels, topics, np.linspace(self.cuts[0], self.cuts[-1], 4), LEAPS)
        return model

    def table(self):
        """As text and stars, for a whole fit."""
        corpus = self.corpus
        words = SPELLINGS.astype(object)[corpus.words]
        words[corpus.unit_start[1:] - 1] += "."
        words[corpus.unit_start[:-1]] = [word.title() for word in words[corpus.unit_start[:-1]]]
        texts = [" ".join(part) for part in np.split(words, corpus.unit_start[corpus.review_start[1:-1]])]
        return pl.DataFrame({"text": texts, "rating": self.level + 1})

    def order(self, fit):
        """For each true topic, its place in a fit of `table`."""
        rows = np.searchsorted(SPELLINGS, fit.scorer.vocabulary.terms)
        return match_topics(self.word_probabilities[rows], fit.scorer.word_probabilities)[0]


def simulate(reviews, topics, alpha, beta, sentences=(15, 20), words=(3, 6), stickiness=None, seed=0):
    """`stickiness(topic, sentences in the review)` gives ψ. The five ratings are equally common."""
    rng = np.random.default_rng(seed)
    phi, shares = rng.dirichlet(np.full(TERMS, beta), topics), rng.dirichlet(np.full(topics, alpha), reviews)
    counts = rng.integers(*sentences, reviews, endpoint=True)
    review_start, topic = np.r_[0, counts.cumsum()], categorical(shares.repeat(counts, axis=0), rng)
    for place in range(1, sentences[1] if stickiness else 0):
        units = review_start[:-1][counts > place] + place
        units = units[rng.random(len(units)) < stickiness(topic[units - 1], counts[counts > place])]
        topic[units] = topic[units - 1]
    lengths = rng.integers(*words, len(topic), endpoint=True)
    token_topic, tokens = topic.repeat(lengths), np.empty(lengths.sum(), np.int32)
    for t in range(topics):
        tokens[token_topic == t] = rng.choice(TERMS, np.count_nonzero(token_topic == t), p=phi[t])
    latent = rng.normal(shares @ np.resize(COEFFICIENTS, topics), np.sqrt(NOISE_VARIANCE))
    cuts = np.quantile(latent, [0.2, 0.4, 0.6, 0.8])
    corpus = Corpus(tokens, np.r_[0, lengths.cumsum()], review_start, np.empty((0, 2), int), TERMS)
    return Simulated(
        corpus, np.searchsorted(cuts, latent).astype(np.int32), cuts, phi.T, shares, token_topic, alpha, beta
    )


def constant_stickiness(topic, _sentences):
    return STICKINESS[topic]
