import numpy as np
import pytest
from scipy import special, stats

from support.proofs import Layout, Subject, broken, categorical, conditionals, enumeration, geweke, tally
from support.share_subjects import SentenceSubject
from whystars.engine.models.base import log_table
from whystars.engine.models.sticky_lda import StickyLda

SHORT = Layout((3, 3, 4, 1, 2, 6) * 4, (3, 1, 5, 2), terms=6)
PAIRS = Layout((2, 2), (3, 1), terms=6)
LONG = Layout((2, 2, 40), (150, 70, 9), terms=5)
TINY = Layout((3, 2), (2, 1), terms=3)
WEIGHT_SD = np.sqrt(10)
GRID = np.linspace(-14, 14, 141)


class StickySubject(SentenceSubject):
    """An entry of the assignment is the sentence's topic, plus the number of topics if it was carried over."""

    model_class = StickyLda
    scan = Subject.scan

    def __init__(self, layout, *given, **named):
        super().__init__(layout, *given, **named)
        self.choices, self.block = 2 * self.topics, layout.units[0]
        self.by_length = self.settings.stickiness == "length"
        self.follows = np.flatnonzero(np.diff(self.review_of) == 0) + 1
        self.opens = np.r_[0, np.cumsum(layout.units)[:-1]]
        self.length = np.array(layout.units)[self.review_of]

    def token_topics(self, assignment):
        return super().token_topics(assignment % self.topics)

    def review_counts(self, assignment):
        return tally(self.review_of, assignment, (self.reviews, self.choices))[:, : self.topics]

    def chance_to_stay(self, world, topic, length):
        if self.by_length:
            return special.ndtr(world.stickiness[0, topic] + world.stickiness[1, topic] * length)
        return world.stickiness[topic]

    def draw_assignment(self, world, rng):
        world.stickiness = rng.normal(0, WEIGHT_SD, (2, self.topics)) if self.by_length else rng.random(self.topics)
        assignment = categorical(world.shares[self.review_of], rng)
        for n in self.follows:
            before = assignment[n - 1] % self.topics
            if rng.random() < self.chance_to_stay(world, before, self.length[n]):
                assignment[n] = before + self.topics
        return assignment

    @property
    def name(self):
        return "stickiness_weights" if self.by_length else "stickiness"

    def topic_state(self, world, model):
        carried, topic = np.divmod(world.assignment, self.topics)
        state = super().topic_state(type(world)(assignment=topic), model)
        return state | {"carried": carried.astype(np.uint8), self.name: world.stickiness.copy()}

    def assignment(self, model, state):
        return state["topic"] + self.topics * state["carried"].astype(int)

    def read(self, world, model, state):
        super().read(world, model, state)
        world.stickiness = state[self.name]
        assert self.possible(world.assignment)

    def assign(self, world, model, state, rng):
        model.draw_topics(state, log_table(world.phi.T), rng)

    def trials(self, assignment):
        """For each sentence that follows another: that one's topic, and whether it was carried over."""
        return assignment[self.follows - 1] % self.topics, assignment[self.follows] >= self.topics

    def possible(self, assignment):
        if assignment[self.opens].max() >= self.topics:
            return False
        before, carried = self.trials(assignment)
        return (assignment[self.follows] == before + self.topics)[carried].all()

    def chances_of_trials(self, world, assignment):
        before, carried = self.trials(assignment)
        stay = self.chance_to_stay(world, before, self.length[self.follows])
        return np.where(carried, stay, 1 - stay)

    def log_joint(self, world, assignment):
        if not self.possible(assignment):
            return -np.inf
        words = np.log(world.phi[self.token_topics(assignment), world.words]).sum()
        shares = special.xlogy(self.review_counts(assignment), world.shares).sum()
        return words + shares + np.log(np.maximum(self.chances_of_trials(world, assignment), 1e-300)).sum()

    def log_marginal(self, world, assignment):
        if not self.possible(assignment):
            return -np.inf
        (before, carried), result = self.trials(assignment), super().log_marginal(world, assignment)
        for topic in np.unique(before):
            outcomes, lengths = carried[before == topic], self.length[self.follows][before == topic]
            if self.by_length:
                signed = (GRID[:, None, None] + GRID[:, None] * lengths) * np.where(outcomes, 1, -1)
                prior = special.softmax(stats.norm.logpdf(GRID, scale=WEIGHT_SD))
                result += np.log(prior @ special.ndtr(signed).prod(axis=2) @ prior)
            else:
                result += special.betaln(1 + outcomes.sum(), 1 + (~outcomes).sum())
        return result

    def statistics(self, world):
        return super().statistics(world) | {
            "carried": (world.assignment >= self.topics).sum(),
            "chance of trials": self.chances_of_trials(world, world.assignment).sum(),
            "stickiness": world.stickiness.sum(),
            "size of stickiness": (world.stickiness**2).sum(),
        }


@pytest.mark.parametrize(("layout", "topics", "beta"), [(SHORT, 3, 2), (PAIRS, 17, 0.5), (LONG, 33, 30)])
def test_conditionals(layout, topics, beta):
    assert conditionals(StickySubject(layout, topics, beta=beta)).holds


@pytest.mark.parametrize(("levels", "stickiness"), [(0, "constant"), (2, "constant"), (0, "length")])
def test_enumeration(levels, stickiness):
    assert enumeration(StickySubject(TINY, 2, levels, stickiness=stickiness)).holds


@pytest.mark.parametrize(
    ("layout", "topics", "levels", "beta", "stickiness"),
    [
        (SHORT, 3, 5, 0.5, "constant"),
        (SHORT, 3, 0, 0.5, "length"),
        (SHORT, 17, 2, 0.1, "length"),
        (LONG, 33, 0, 20, "constant"),
    ],
)
def test_geweke(layout, topics, levels, beta, stickiness):
    assert geweke(StickySubject(layout, topics, levels, beta=beta, stickiness=stickiness)).holds


def test_geweke_refutes_counting_a_last_sentence_as_a_trial():
    def count_last_sentences(model):
        draw_topics = model.draw_topics

        def miscounted(state, *given):
            weights, trials = draw_topics(state, *given)
            np.add.at(trials[0], (model.group, state["topic"][model.given.corpus.review_start[1:] - 1]), 1)
            return weights, trials

        model.draw_topics = miscounted

    assert geweke(broken(StickySubject(SHORT, 3), count_last_sentences)).refuted
