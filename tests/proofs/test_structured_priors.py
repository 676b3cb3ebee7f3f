"""`seeded-lda` and `factorial-lda`: a topic per word, under priors that differ by word and by document."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import special, stats

from support.proofs import Layout, Subject, broken, categorical, conditionals, enumeration, geweke, log_polya, tally
from whystars import FitSettings
from whystars.engine.core.arrays import prefixed
from whystars.engine.models import sage
from whystars.engine.models.base import ModelInput
from whystars.engine.models.factorial_lda import FactorialLda
from whystars.engine.models.factorial_priors import FactorialPriors
from whystars.engine.models.seeded_lda import SeededLda

SHORT = Layout((3, 2, 4, 1) * 3, (3, 1, 5, 2), terms=6)
LONG = Layout((2, 1, 2), (150, 70, 9), terms=5)
TINY = Layout((2, 1), (2, 1, 1), terms=3)
PAIR = Layout((1,), (2,), terms=3)


class WordSubject(Subject):
    """LDA with the priors `alpha` (documents, topics) and `beta` (topics, terms)."""

    def __init__(self, layout, document_of_token, alpha, beta):
        self.layout, self.alpha, self.beta, self.choices = layout, alpha, beta, len(beta)
        self.document = document_of_token

    def draw_hidden(self, rng):
        return SimpleNamespace(assignment=categorical(rng.gamma(self.alpha)[self.document], rng))

    def draw_data(self, world, rng):
        world.words = categorical(rng.gamma(self.beta)[world.assignment], rng)

    def sampler(self, world):
        model = self.model(world.words)
        return model, model.tokens.counted(world.assignment[model.tokens.order])

    def assignment(self, model, state):
        return state["topic"][np.argsort(model.tokens.order)].astype(int)

    def scan(self, model):
        return model.tokens.order

    def assign(self, world, model, state, rng):
        model.sweep(state, rng)

    def parts(self, world, assignment):
        return (
            log_polya(tally(self.document, assignment, self.alpha.shape), self.alpha),
            log_polya(tally(assignment, world.words, self.beta.shape), self.beta),
        )

    def log_joint(self, world, assignment):
        return sum(self.parts(world, assignment))

    log_marginal = log_joint

    def statistics(self, world):
        topics, words = self.parts(world, world.assignment)
        return {
            "topics": topics,
            "words": words,
            "word priors": np.log(self.beta[world.assignment, world.words]).sum(),
            "last topic": (world.assignment == self.choices - 1).sum(),
        }


class SeededSubject(WordSubject):
    """Each sentence is a document. Terms 0 and 1 seed topics 0 and 1, with twice the number of reviews."""

    def __init__(self, layout, topics):
        self.topics, beta = topics, np.full((topics, layout.terms), 0.6)
        beta[[0, 1], [0, 1]] += 2 * len(layout.units)
        super().__init__(layout, layout.unit_of_token, np.full((sum(layout.units), topics), 0.7), beta)

    def model(self, words):
        settings = FitSettings(share_prior=0.7, word_prior=0.6, seed_weight=2)
        seeds = np.r_[0, 1, np.full(self.layout.terms - 2, -1)]
        return SeededLda(ModelInput(self.layout.corpus(words), self.topics, settings, seeds, aspects=("a", "b")))


def random_weights(rng, reviews, aspects, terms):
    shapes = {"words": (aspects + 3, terms), "reviews": (reviews, aspects + 2), "corpus": aspects + 2}
    shapes |= {"word bias": (), "share bias": (), "rating": (), "activity": 2 * aspects}
    return {name: np.asarray(rng.normal(0.2, 0.5, shape)) for name, shape in shapes.items()}


def factorial_priors(weights, ratings):
    """Cell by cell, from the equations of Paul and Dredze (2012) with the ratings of Wallace et al. (2014)."""
    (reviews, aspects), words = ratings.shape, weights["words"]
    alpha, beta = np.empty((reviews, 2 * aspects)), np.empty((2 * aspects, words.shape[1]))
    for aspect in range(aspects):
        for positive in (0, 1):
            pair, side = 2 * aspect + positive, aspects + positive
            beta[pair] = np.exp(weights["word bias"] + words[0] + words[1 + aspect] + words[1 + side])
            logs = weights["share bias"] + weights["corpus"][aspect] + weights["corpus"][side]
            logs = logs + weights["reviews"][:, aspect] + weights["reviews"][:, side]
            logs = logs + weights["rating"] * ratings[:, aspect] * (1 if positive else -1)
            alpha[:, pair] = special.expit(weights["activity"][pair]) * np.exp(logs)
    return alpha, beta


class StillPriors(FactorialPriors):
    def climb(self, weights, gradients):
        return weights


class FactorialSubject(WordSubject):
    """Gradient steps are no Gibbs step, so the weights are held still. Their gradients are checked below."""

    def __init__(self, layout, aspects):
        rng, reviews = np.random.default_rng(aspects), len(layout.units)
        self.weights = random_weights(rng, reviews, aspects, layout.terms)
        self.ratings = rng.uniform(-1, 1, (reviews, aspects))
        document = layout.review_of_unit[layout.unit_of_token]
        super().__init__(layout, document, *factorial_priors(self.weights, self.ratings))

    def model(self, words):
        seeds = np.full(self.layout.terms, -1)
        model = FactorialLda(ModelInput(self.layout.corpus(words), self.ratings.shape[1], FitSettings(), seeds))
        model.priors = StillPriors(model.priors.word_means, self.ratings)
        return model

    def sampler(self, world):
        model, state = super().sampler(world)
        return model, state | prefixed("weights", self.weights) | {"sweeps": np.array(0)}


SUBJECTS = [
    (SeededSubject, SHORT, 3),
    (SeededSubject, SHORT, 17),
    (SeededSubject, LONG, 33),
    (FactorialSubject, SHORT, 3),
    (FactorialSubject, LONG, 17),
]


@pytest.mark.parametrize(("subject", "layout", "topics"), SUBJECTS)
def test_conditionals_and_geweke(subject, layout, topics):
    assert conditionals(subject(layout, topics)).holds
    assert geweke(subject(layout, topics)).holds


@pytest.mark.parametrize(
    ("subject", "layout", "topics"), [(SeededSubject, TINY, 3), (SeededSubject, PAIR, 17), (FactorialSubject, TINY, 2)]
)
def test_enumeration(subject, layout, topics):
    assert enumeration(subject(layout, topics)).holds


def test_geweke_refutes_seeds_without_their_weight():
    assert geweke(broken(SeededSubject(SHORT, 3), lambda model: model.priors[1][:, :3].fill(0.6))).refuted


def test_geweke_refutes_a_factorial_prior_without_its_word_weights():
    def flatten(model):
        object.__setattr__(model.priors, "word_prior", lambda weights: np.ones((6, SHORT.terms)))

    assert geweke(broken(FactorialSubject(SHORT, 3), flatten)).refuted


def numeric_slope(function, values, step=1e-5):
    slope = np.empty(values.shape)
    for place in np.ndindex(values.shape):
        nudge = np.zeros(values.shape)
        nudge[place] = step
        slope[place] = (function(values + nudge) - function(values - nudge)) / (2 * step)
    return slope


def test_factorial_gradients_are_those_of_the_log_joint():
    rng = np.random.default_rng(0)
    weights, ratings, means = random_weights(rng, 7, 3, 5), rng.uniform(-1, 1, (7, 3)), rng.normal(size=(6, 5))
    review_pair, word_pair = rng.poisson(rng.choice([0.3, 5, 300], (7, 6))), rng.poisson(rng.choice([0.3, 40], (5, 6)))

    def log_joint(weights):
        alpha, beta = factorial_priors(weights, ratings)
        shares = sum(stats.norm.logpdf(weights[name]).sum() for name in ("reviews", "corpus", "share bias", "rating"))
        words = stats.norm.logpdf(weights["words"], means, 0.5).sum() + stats.norm.logpdf(weights["word bias"], 0, 10)
        sparsity = stats.beta.logpdf(special.expit(weights["activity"]), 0.1, 0.1).sum()
        return log_polya(review_pair, alpha) + log_polya(word_pair.T, beta) + shares + words + sparsity

    priors = FactorialPriors(means, ratings)
    gradients = priors.share_gradients(weights, review_pair, priors.share_prior(weights))
    gradients |= priors.word_gradients(weights, word_pair, priors.word_prior(weights))
    assert gradients.keys() == weights.keys()
    for name, gradient in gradients.items():
        expected = numeric_slope(lambda values, name=name: log_joint(weights | {name: values}), weights[name])
        assert gradient == pytest.approx(expected, rel=1e-4, abs=1e-4), name
    assert log_joint(priors.climb(weights, gradients)) > log_joint(weights)


def test_the_gradient_of_sage_is_that_of_its_loss():
    rng = np.random.default_rng(0)
    data, weights = (
        (rng.integers(2, size=(4, 3)).astype(float), rng.poisson(3, (4, 5)), rng.normal(size=5)),
        rng.normal(size=15),
    )
    expected = numeric_slope(lambda values: sage.loss(values, *data)[0], weights)
    assert sage.loss(weights, *data)[1] == pytest.approx(expected, abs=1e-6)
