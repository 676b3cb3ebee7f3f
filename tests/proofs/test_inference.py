"""What the paper's three models make of new reviews, against sums over every assignment."""

import itertools

import numpy as np
import pytest
from scipy import special

from support.proofs import Layout, log_polya
from whystars.engine.models import word_topics
from whystars.engine.models.lda import Lda
from whystars.engine.models.sentence_lda import SentenceLda
from whystars.engine.models.sticky_lda import StickyLda

TERMS = 8


def parameters(topics, seed=0):
    rng = np.random.default_rng(seed)
    return {
        "word_probabilities": rng.dirichlet(np.full(TERMS, 0.7), topics).T,
        "share_prior": np.full(topics, 5 / topics),
        "stickiness": rng.uniform(0.1, 0.8, topics),
    }


def infer(model, corpus, given):
    return model.infer(corpus, given, model.inference_tables(given))


def exact(units, given, sticky):
    """One review's log likelihood, and the topic probabilities of its units."""
    topics, logs, rows = len(given["share_prior"]), [], []
    words = np.array([np.log(given["word_probabilities"][unit]).sum(axis=0) for unit in units])
    for topic in map(np.array, itertools.product(range(topics), repeat=len(units))):
        stay = given["stickiness"][topic[:-1]] * sticky
        for carried in map(np.array, itertools.product([False, True][: 1 + sticky], repeat=len(units) - 1)):
            chance = np.where(carried, stay * (topic[1:] == topic[:-1]), 1 - stay).prod()
            counts = np.bincount(topic[np.r_[True, ~carried]], minlength=topics)[None]
            if chance:
                logs.append(
                    np.log(chance) + log_polya(counts, given["share_prior"]) + words[range(len(units)), topic].sum()
                )
                rows.append(np.eye(topics)[topic])
    return special.logsumexp(logs), np.tensordot(special.softmax(logs), rows, 1)


def errors(model, given, units):
    """Over four reviews, the largest relative error of the log likelihood and the largest error of a mention."""
    layout = Layout((units,) * 4, (1,) if model is Lda else (2, 3), TERMS)
    corpus = layout.corpus(np.random.default_rng(1).integers(TERMS, size=len(layout.unit_of_token)))
    found, sentences = infer(model, corpus, given), np.split(corpus.words, corpus.unit_start[1:-1])
    logs, chances = zip(
        *(exact(sentences[at : at + units], given, model is StickyLda) for at in corpus.review_start[:-1]), strict=True
    )
    return np.abs(found.log_likelihood / logs - 1).max(), np.abs(found.mention - np.vstack(chances)).max()


@pytest.mark.parametrize("model", [Lda, SentenceLda, StickyLda])
class TestAgainstEnumeration:
    """The one approximation is that expected counts stand in for the distribution of the shares."""

    def test_exact_when_the_shares_are_known(self, model):
        assert max(errors(model, parameters(3) | {"share_prior": np.array([1e6, 2e6, 4e6])}, 4)) < 1e-5

    def test_the_likelihood_of_two_units_is_exact(self, model):
        assert errors(model, parameters(17) | {"stickiness": np.full(17, 0.4)}, 2)[0] < 1e-5

    def test_close_otherwise(self, model):
        likelihood, mention = errors(model, parameters(3), 5)
        assert likelihood < 0.01
        assert mention < 0.06


def test_without_stickiness_the_likelihood_is_the_sentence_models():
    given, layout = parameters(17) | {"stickiness": np.zeros(17)}, Layout((6, 0, 30), (4, 300, 1), TERMS)
    corpus = layout.corpus(np.random.default_rng(1).integers(TERMS, size=len(layout.unit_of_token)))
    sticky, plain = infer(StickyLda, corpus, given), infer(SentenceLda, corpus, given)
    assert sticky.log_likelihood == pytest.approx(plain.log_likelihood, rel=1e-5)


@pytest.mark.parametrize("model", [Lda, StickyLda])
def test_a_review_is_read_alike_alone_and_in_any_batch(model, monkeypatch):
    monkeypatch.setattr(word_topics, "INFERENCE_TOKENS", 10)
    given, units = parameters(4) | {"stickiness_weights": np.array([[-1.0] * 4, [0.2] * 4])}, (0, 3, 0, 9, 1, 2, 0)
    corpus = Layout(units, (3,), TERMS).corpus(np.random.default_rng(1).integers(TERMS, size=3 * sum(units)))
    together = infer(model, corpus, given)
    assert together.mention.sum(axis=1) == pytest.approx(1, abs=1e-5)
    for review, (begin, end) in enumerate(itertools.pairwise(corpus.review_start)):
        alone = infer(model, Layout((end - begin,), (3,), TERMS).corpus(corpus.words[3 * begin : 3 * end]), given)
        assert (alone.mention == together.mention[begin:end]).all()
        assert (alone.share[0] == together.share[review]).all()
        assert alone.log_likelihood[0] == together.log_likelihood[review]
