import numpy as np
import pytest

from support.proofs import Layout, broken, conditionals, enumeration, geweke, log_polya
from support.share_subjects import SentenceSubject
from whystars.engine.models.lda import Lda

SHORT = Layout((3, 2, 4, 1) * 5, (3, 1, 5, 2), terms=6)
LONG = Layout((2, 1), (150, 70, 9), terms=5)
TINY = Layout((1, 1, 1), (2, 2, 1), terms=3)
WIDE = Layout((2,) * 70, (3, 2), terms=90)
"""More reviews than a batch has seats, and words enough to fill it. Many proposals are rejected."""


class LdaSubject(SentenceSubject):
    """A topic per word. Without ratings the sampler integrates θ out."""

    model_class = Lda

    def __init__(self, layout, *given, **named):
        super().__init__(layout, *given, **named)
        self.review_of = layout.review_of_unit[layout.unit_of_token]

    def token_topics(self, assignment):
        return assignment

    def topic_state(self, world, model):
        return model.tokens.counted(world.assignment[model.tokens.order])

    def assignment(self, model, state):
        return state["topic"][np.argsort(model.tokens.order)].astype(int)

    def scan(self, model):
        return model.tokens.order

    def log_joint(self, world, assignment):
        if self.levels:
            return super().log_joint(world, assignment)
        return self.log_words(world, assignment) + log_polya(self.review_counts(assignment), self.alpha)

    def share_statistics(self, world, counts):
        return super().share_statistics(world, counts) if self.levels else {}


@pytest.mark.parametrize(
    ("layout", "topics", "levels"), [(SHORT, 3, 0), (SHORT, 17, 3), (LONG, 33, 0), (WIDE, 4, 0), (WIDE, 50, 0)]
)
def test_conditionals(layout, topics, levels):
    assert conditionals(LdaSubject(layout, topics, levels)).holds


@pytest.mark.parametrize(("layout", "topics", "levels"), [(TINY, 3, 0), (TINY, 2, 2), (Layout((1,), (3,), 2), 17, 0)])
def test_enumeration(layout, topics, levels):
    assert enumeration(LdaSubject(layout, topics, levels)).holds


@pytest.mark.parametrize(
    ("layout", "topics", "levels", "beta"),
    [(SHORT, 3, 5, 0.5), (SHORT, 17, 2, 0.1), (LONG, 33, 0, 0.5), (WIDE, 4, 0, 0.05), (WIDE, 50, 0, 0.05)],
)
def test_geweke(layout, topics, levels, beta):
    assert geweke(LdaSubject(layout, topics, levels, beta=beta)).holds


def test_geweke_refutes_batches_whose_tokens_share_a_review():
    def merge_batches(model):
        model.tokens.batch_start = np.r_[np.arange(0, len(model.tokens.words), 64), len(model.tokens.words)]

    assert geweke(broken(LdaSubject(SHORT, 3), merge_batches)).refuted
