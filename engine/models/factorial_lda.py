"""`factorial-lda`: each word has an aspect and a polarity (Wallace et al. 2014).

Collapsed Gibbs sweeps over the pairs alternate with gradient steps on the weights of their priors.
"""

import numpy as np
from pydantic import JsonValue
from scipy.special import expit

from ..core.arrays import Array, Arrays, prefixed, under
from ..core.errors import InputError
from ..core.record import Topic
from ..kernels.tables import as_lane_table
from ..reading.table import SUBRATING
from ..text.corpus import Corpus
from ..text.lexicon import word_valences
from .assignments import column_sums, mean_word_probabilities, word_fit
from .base import Inference, Model, ModelInput, TermTable, expected_shares, log_table
from .factorial_priors import FactorialPriors
from .sage import label_weights
from .word_topics import WordTopics, word_chances

FROZEN_SWEEPS = 100
"""Word weights stay at their means this long, so that they are learnt from topics and not from noise."""
SEED_MEAN = 5.0
"""The prior mean of a seed's weight in its aspect."""
LEXICON_MEAN = 0.75
"""The prior mean of a word's weight in a polarity, per point of its valence."""
TOP_WORDS = 12


class FactorialLda(Model):
    """Beside the tokens' pairs, the state has the priors' "weights/..." and the number of "sweeps" made."""

    seeded = True
    bytes_per_character = 11
    learns_from_labels = "priors"
    term_tables = (*Model.term_tables, TermTable("word_pair_probabilities", True), TermTable("word_weights", False))
    start_sweeps = 300

    def __init__(self, given: ModelInput) -> None:
        super().__init__(given)
        self.pairs = 2 * given.topics
        self.tokens = WordTopics(given.corpus, self.pairs)
        self.priors = FactorialPriors(_word_means(given), _aspect_ratings(given))

    @classmethod
    def default_topics(cls, seeded: int, reviews: int) -> int:
        return max(seeded, 2) if seeded else 3

    def start(self, rng: np.random.Generator, parameters: Arrays | None = None) -> Arrays:
        weights = self.priors.first_weights()
        if parameters:
            weights |= under("weights", parameters) | {"words": parameters["word_weights"].T.astype(np.float32)}
            near = parameters["word_pair_probabilities"]
        else:
            near = mean_word_probabilities(self.priors.word_prior(weights).T)
        state = self.tokens.first(np.full(self.pairs, 0.1), rng, near)
        return state | prefixed("weights", weights) | {"sweeps": np.array(FROZEN_SWEEPS if parameters else 0)}

    def sweep(self, state: Arrays, rng: np.random.Generator) -> None:
        weights = under("weights", state)
        share_prior, word_prior = self.priors.share_prior(weights), self.priors.word_prior(weights)
        self.draw_pairs(state, share_prior, word_prior, rng)
        gradients = self.priors.share_gradients(weights, state["review_topic"], share_prior)
        if state["sweeps"] >= FROZEN_SWEEPS:
            gradients |= self.priors.word_gradients(weights, state["word_topic"], word_prior)
        state.update(prefixed("weights", self.priors.climb(weights, gradients)), sweeps=np.asarray(state["sweeps"] + 1))

    def draw_pairs(self, state: Arrays, share_prior: Array, word_prior: Array, rng: np.random.Generator) -> None:
        self.tokens.sweep(state, state["review_topic"], as_lane_table(share_prior), as_lane_table(word_prior.T), rng)

    def _word_weights(self, state: Arrays) -> Array:
        """(terms, pairs): counts plus priors."""
        weights: Array = state["word_topic"][:, : self.pairs] + self.priors.word_prior(under("weights", state)).T
        return weights

    def parameters(self, state: Arrays) -> Arrays:
        weights, words = under("weights", state), self._word_weights(state)
        shared = {name: value for name, value in weights.items() if name not in ("words", "reviews")}
        return prefixed("weights", shared) | {
            "word_probabilities": mean_word_probabilities(_by_aspect(words)),
            "word_pair_probabilities": mean_word_probabilities(words),
            "word_weights": weights["words"].T,
            "share_prior": self.priors.corpus_share_prior(weights),
        }

    def draw(self, state: Arrays, rng: np.random.Generator) -> Arrays:
        counts = state["word_topic"][:, : self.pairs]
        shares = column_sums(counts) / len(self.given.corpus.words)
        return {
            "topic_share": _by_aspect(shares),
            "pair_share": shares,
            "log_likelihood": word_fit(counts, mean_word_probabilities(self._word_weights(state))),
        }

    @classmethod
    def inference_tables(cls, parameters: Arrays) -> Arrays:
        return {"log_words": log_table(parameters["word_pair_probabilities"])}

    @classmethod
    def infer(cls, corpus: Corpus, parameters: Arrays, tables: Arrays) -> Inference:
        """A sentence mentions an aspect by the share of its words that the aspect takes."""
        mention, counts, log_likelihood = word_chances(corpus, tables["log_words"], parameters["share_prior"])
        shares = expected_shares(counts, parameters["share_prior"])
        return Inference(np.minimum(_by_aspect(mention), 1), _by_aspect(shares), log_likelihood)

    def details(self, parameters: Arrays, draws: Arrays, topics: list[Topic]) -> dict[str, JsonValue]:
        """The paper's table of words: those that a pair uses most, beyond their use in the whole corpus."""
        assert self.given.vocabulary is not None
        phi, shares = parameters["word_pair_probabilities"], draws["pair_share"].mean(axis=(0, 1))
        order = np.argsort(-phi * np.log(phi / (phi @ shares)[:, None]), axis=0)[:TOP_WORDS].T
        words = [[self.given.vocabulary.terms[term] for term in terms] for terms in order]
        active = expit(parameters["weights/activity"])
        for k, topic in enumerate(topics):
            topic.polarity_words = {"positive": words[2 * k + 1], "negative": words[2 * k]}
        labelled = self.given.labelled
        return {
            "labelled_texts": None if labelled is None else len(labelled.aspects),
            "rating_weight": float(parameters["weights/rating"]),
            "negative_share": shares[::2].tolist(),
            "positive_share": shares[1::2].tolist(),
            "negative_activity": active[::2].tolist(),
            "positive_activity": active[1::2].tolist(),
        }

    @classmethod
    def priors_came_from_labels(cls, details: dict[str, JsonValue]) -> bool:
        return bool(details.get("labelled_texts"))


def _by_aspect(by_pair: Array) -> Array:
    sums: Array = by_pair[..., ::2] + by_pair[..., 1::2]
    return sums


def _word_means(given: ModelInput) -> Array:
    """The prior means of the word weights: from the seeds and the lexicon, plus labelled texts if there are any."""
    means = np.zeros((given.topics + 3, given.corpus.terms), np.float32)
    seeds = np.flatnonzero(given.seed_topic >= 0)
    means[1 + given.seed_topic[seeds], seeds] = SEED_MEAN
    if given.vocabulary is not None:
        valence = np.array([word_valences().get(term, 0.0) for term in given.vocabulary.terms])
        means[-2:] = -LEXICON_MEAN * valence, LEXICON_MEAN * valence
    if (labelled := given.labelled) is not None:
        uses = np.log(np.bincount(given.corpus.words, minlength=given.corpus.terms) + 1.0)
        labels = np.column_stack([labelled.aspects, labelled.sentiment < 0, labelled.sentiment > 0])
        learnt = label_weights(labelled.corpus, labels, uses)
        means[0] = uses - uses.mean()
        means[1 : 1 + len(given.aspects)] += learnt[:-2]
        means[-2:] += learnt[-2:]
    return means


def _aspect_ratings(given: ModelInput) -> Array:
    """(reviews, aspects) from -1 to 1: the mean of the aspect's sub-ratings, else the rating, else 0."""
    ratings = np.zeros((given.reviews, given.topics), np.float32)
    if given.levels is None:
        return ratings
    ratings[:] = _centred(given.table["rating"].to_numpy())[:, None]
    names = [column.removeprefix(SUBRATING) for column in given.table.columns if column.startswith(SUBRATING)]
    mapping = given.settings.subrating_aspects
    if mapping is None:
        mapping = {name: name for name in names if name in given.aspects}
    for name, aspect in mapping.items():
        for asked, known, noun in ((name, names, "sub-rating"), (aspect, given.aspects, "aspect")):
            if asked not in known:
                raise InputError(f"There is no {noun} {asked!r} to map. The choices are: {', '.join(known) or 'none'}.")
    for aspect in set(mapping.values()):
        columns = np.array(
            [_centred(given.table[SUBRATING + name].to_numpy()) for name in mapping if mapping[name] == aspect]
        )
        known = ~np.isnan(columns).all(axis=0)
        ratings[known, given.aspects.index(aspect)] = np.nanmean(columns[:, known], axis=0)
    return np.nan_to_num(ratings)


def _centred(values: Array) -> Array:
    """From -1 for the lowest value to 1 for the highest. NaN stays NaN."""
    given = values[~np.isnan(values)]
    if not len(given) or given.min() == given.max():
        return np.full(len(values), np.nan)
    centred: Array = 2 * (values - given.min()) / np.ptp(given) - 1
    return centred
