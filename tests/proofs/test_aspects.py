import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import special

from support.proofs import Layout, Subject, broken, categorical, conditionals, enumeration, geweke, log_polya, tally
from whystars import FitSettings
from whystars.engine.kernels.tables import as_lane_table
from whystars.engine.models.aspects import SEED_PRIOR, TOPIC_WEIGHT, Aspects
from whystars.engine.models.assignments import assigned, redraw_units
from whystars.engine.models.base import ModelInput

ALPHA, BETA = 0.7, 0.4
SHORT = Layout((3, 2, 4, 1) * 5, (3, 1, 5, 2), terms=6)
LONG = Layout((3, 2, 4) * 4, (150, 70, 9), terms=5)
ONE_REVIEW = Layout((3,), (3, 1, 2), terms=6)
TINY = Layout((2, 1), (2, 3, 1), terms=4)


@pytest.fixture(autouse=True)
def _keep_rare_aspects(monkeypatch):
    """A fit takes its background and its rare aspects from the words. Here the words come from them."""
    monkeypatch.setattr("whystars.engine.models.aspects.LEAST_SEED_RATE", 0)


class AspectsSubject(Subject):
    """Terms 0 and 1 seed topics 0 and 1. Each word comes from its clause's topic or from a fixed background."""

    def __init__(self, layout, topics, beta=BETA):
        self.layout, self.choices, self.shape = layout, topics, (topics, layout.terms)
        self.settings = FitSettings(share_prior=ALPHA, word_prior=beta)
        self.background = special.softmax(np.linspace(0, 1, layout.terms))
        self.prior = np.full(self.shape, float(beta))
        self.prior[:, :2] = SEED_PRIOR * np.eye(topics, 2)

    def draw_hidden(self, rng):
        shares = rng.dirichlet(np.full(self.choices, ALPHA), len(self.layout.units))
        return SimpleNamespace(assignment=categorical(shares[self.layout.review_of_unit], rng))

    def draw_data(self, world, rng):
        gammas, topic = rng.gamma(self.prior), world.assignment[self.layout.unit_of_token]
        world.phi = gammas / gammas.sum(axis=1, keepdims=True)
        own = rng.random(len(topic)) < TOPIC_WEIGHT
        world.words = categorical(np.where(own[:, None], world.phi[topic], self.background), rng)
        world.own = tally(topic[own], world.words[own], self.shape)

    def sampler(self, world):
        corpus, seeds = self.layout.corpus(world.words), np.r_[0, 1, np.full(self.layout.terms - 2, -1)]
        model = Aspects(ModelInput(corpus, self.choices, self.settings, seeds, aspects=("a", "b")))
        model.background = self.background
        own = as_lane_table(world.own.T).astype(np.int32)
        return model, assigned(corpus, world.assignment, self.choices) | {"own": own}

    def assignment(self, model, state):
        return state["topic"].astype(int)

    def read(self, world, model, state):
        super().read(world, model, state)
        world.own = state["own"][:, : self.choices].T

    def assign(self, world, model, state, rng):
        redraw_units(model.given.corpus, state, model._mix(as_lane_table(world.phi.T)), model.share_prior, rng)

    def scan(self, model):
        return model.given.corpus.batches.unit

    def log_topics(self, assignment):
        return log_polya(tally(self.layout.review_of_unit, assignment, (len(self.layout.units), self.choices)), ALPHA)

    def log_joint(self, world, assignment):
        own = world.phi[assignment[self.layout.unit_of_token], world.words]
        words = np.log(TOPIC_WEIGHT * own + (1 - TOPIC_WEIGHT) * self.background[world.words])
        return words.sum() + self.log_topics(assignment)

    def log_marginal(self, world, assignment):
        topic, elsewhere = assignment[self.layout.unit_of_token], (1 - TOPIC_WEIGHT) * self.background[world.words]
        sources = [
            log_polya(tally(topic[own], world.words[own], self.shape), self.prior)
            + np.log(np.where(own, TOPIC_WEIGHT, elsewhere)).sum()
            for own in np.array(list(itertools.product([False, True], repeat=len(topic))))
        ]
        return special.logsumexp(sources) + self.log_topics(assignment)

    def statistics(self, world):
        counts = tally(world.assignment[self.layout.unit_of_token], world.words, self.shape)
        return {
            "own words": log_polya(world.own, self.prior),
            "all words": log_polya(counts, 1.0),
            "from topics": world.own.sum(),
            "seeds from topics": world.own[:, :2].sum(),
            "seeds in their aspects": counts[0, 0] + counts[1, 1],
            "background": (counts - world.own).sum(axis=0) @ np.log(self.background),
            "topics": self.log_topics(world.assignment),
            "last topic": (world.assignment == self.choices - 1).sum(),
        }


@pytest.mark.parametrize(
    ("layout", "topics", "beta"), [(SHORT, 3, BETA), (SHORT, 17, BETA), (LONG, 33, 30), (ONE_REVIEW, 3, BETA)]
)
def test_conditionals(layout, topics, beta):
    assert conditionals(AspectsSubject(layout, topics, beta)).holds


@pytest.mark.parametrize(("layout", "topics"), [(TINY, 3), (Layout((2,), (2, 1), 4), 17)])
def test_enumeration(layout, topics):
    assert enumeration(AspectsSubject(layout, topics)).holds


@pytest.mark.parametrize(("layout", "topics", "beta"), [(SHORT, 3, BETA), (SHORT, 17, BETA), (LONG, 33, 10)])
def test_geweke(layout, topics, beta):
    assert geweke(AspectsSubject(layout, topics, beta)).holds


def test_geweke_refutes_a_background_that_is_left_flat():
    def flatten(model):
        model.background = np.full_like(model.background, 1 / len(model.background))

    assert geweke(broken(AspectsSubject(SHORT, 3), flatten)).refuted
