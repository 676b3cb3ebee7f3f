from functools import partial

import pytest

from support.proofs import Layout, broken, conditionals, enumeration, geweke
from support.share_subjects import SentenceSubject
from whystars.engine.models import share_regression

SHORT = Layout((3, 2, 4, 1) * 5, (3, 1, 5, 2), terms=6)
LONG = Layout((3, 2, 4) * 4, (150, 70, 9), terms=5)
TINY = Layout((2, 2, 1), (3, 2), terms=3)
SPARSE = Layout((2, 1, 3), (6, 5), terms=3)
"""Few sentences to a topic, so that a sentence's own repeated words weigh much."""
CROWDED = Layout((6,) * 300, (4, 3), terms=6)
"""With large counts the squeeze is tight, so it decides nearly every sentence that stays."""


@pytest.mark.parametrize(
    ("layout", "topics", "beta"), [(SHORT, 3, 0.5), (SHORT, 17, 0.5), (LONG, 33, 30), (CROWDED, 3, 2), (CROWDED, 17, 2)]
)
def test_conditionals(layout, topics, beta):
    assert conditionals(SentenceSubject(layout, topics, beta=beta), runs=2000).holds


@pytest.mark.parametrize(("layout", "topics", "levels"), [(TINY, 2, 0), (TINY, 2, 2), (Layout((2,), (3,), 3), 17, 0)])
def test_enumeration(layout, topics, levels):
    assert enumeration(SentenceSubject(layout, topics, levels)).holds


@pytest.mark.parametrize(
    ("layout", "topics", "levels", "beta"),
    [
        (SPARSE, 2, 0, 0.5),
        (SHORT, 3, 5, 0.5),
        (SHORT, 2, 2, 0.5),
        (SHORT, 17, 3, 0.1),
        (LONG, 33, 4, 20),
        (CROWDED, 4, 0, 1),
    ],
)
def test_geweke(layout, topics, levels, beta):
    assert geweke(SentenceSubject(layout, topics, levels, beta=beta)).holds


def mistake_the_prior(model):
    model.word_prior *= 4


@pytest.mark.parametrize(
    ("proof", "layout"), [(conditionals, SPARSE), (enumeration, TINY), (partial(geweke, chains=1000), SPARSE)]
)
def test_each_proof_refutes_a_sweep_with_the_wrong_word_prior(proof, layout):
    assert proof(broken(SentenceSubject(layout, 2), mistake_the_prior)).refuted


def test_geweke_refutes_shares_that_ignore_the_rating(monkeypatch):
    accept = share_regression.accept_shares
    monkeypatch.setattr(share_regression, "accept_shares", lambda *given: accept(*given[:5], 1e6, given[6]))
    assert geweke(SentenceSubject(SHORT, 3, 5)).refuted
