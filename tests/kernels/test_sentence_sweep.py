"""Sentences against counts too large for any corpus in a test. tests/proofs has the proofs of whole samplers."""

import itertools

import numpy as np
import pytest
from scipy import special, stats

from whystars.engine.kernels.batches import batch_units
from whystars.engine.kernels.sentence_sweep import count_repeats, sweep_sentences
from whystars.engine.kernels.tables import as_lane_table, lane_table

BETA = 0.01


def exact_chances(words, others, shares, beta=BETA):
    copies = np.bincount(words, minlength=len(others))[:, None]
    totals = others.sum(axis=0) + beta * len(others)
    logs = (special.gammaln(others + beta + copies) - special.gammaln(others + beta)).sum(axis=0)
    return special.softmax(logs - special.gammaln(totals + len(words)) + special.gammaln(totals) + np.log(shares))


def sampled_chances_agree(words, others, shares, draws=6000, beta=BETA):
    topics, words, bounds = len(shares), np.array(words, np.int32), np.array([0, len(words)])
    counts = lane_table(len(others), topics, np.int32)
    counts[:, :topics] = others
    np.add.at(counts[:, 0], words, 1)
    before, totals = counts.sum(axis=1), counts.sum(axis=0, dtype=np.int32)
    topic, seen = np.zeros(1, np.uint8), np.zeros(topics)
    batches = batch_units(words, bounds, np.array([0, 1]), 1)
    data = batches, count_repeats(batches, len(others)), topic, counts, totals
    table = as_lane_table(shares)
    for key in np.random.default_rng(0).integers(2**63, size=draws).tolist():
        sweep_sentences(*data, table, beta, topics, key)
        seen[topic[0]] += 1
    assert (counts.sum(axis=1) == before).all()
    assert (counts.sum(axis=0) == totals).all()
    expected = exact_chances(words, others, shares, beta) * draws
    assert expected.max() < 0.95 * draws
    return agree(seen, expected)


def agree(seen, expected):
    common = expected > 5
    assert seen[~common].sum() <= stats.poisson.isf(1e-4, expected[~common].sum() + 1e-9)
    return stats.chi2.sf(((seen - expected)[common] ** 2 / expected[common]).sum(), common.sum()) > 1e-4


@pytest.mark.parametrize("topics", [2, 16, 17, 33, 128])
@pytest.mark.parametrize("length", [1, 7, 300])
def test_a_sentence_is_drawn_by_its_conditional(topics, length):
    rng = np.random.default_rng(topics + length)
    others = rng.poisson(rng.integers(100, 1000, (30, 1)) * length, (30, topics))
    assert sampled_chances_agree(rng.integers(30, size=length), others, rng.dirichlet(np.full(topics, 20)))


def test_counts_past_the_precision_of_float32_stay_exact():
    others = np.array([[2**25 + 1, 2**26 + 1, 2**24 + 1], [2**26 + 1, 2**25 + 1, 2**27 + 1], [0, 0, 0]])
    assert sampled_chances_agree([0, 1, 0, 2], others, np.array([0.3, 0.3, 0.4]))


def test_a_topic_that_falls_far_behind_in_a_sentence_can_still_win_it():
    others = np.kron(np.eye(2, dtype=int), np.full((40, 1), 1000))
    assert sampled_chances_agree(np.arange(80), others, np.array([0.3, 0.7]))


@pytest.mark.parametrize("uses", [10**5, 10**7])
def test_four_words_in_a_row_that_a_large_topic_lacks_do_not_underflow(uses):
    """The first topic lacks words 0 to 11, and the second as many that never fill a group of four."""
    others = np.kron(np.eye(2, dtype=int)[::-1], np.full((12, 1), uses))
    others = np.vstack([others, [uses, uses]])
    words = [*range(12), *np.insert(np.arange(12, 24).reshape(4, 3), 3, 24, axis=1).ravel()]
    assert sampled_chances_agree(words, others, np.array([0.5, 0.5]), beta=1e-4)


def sharing_words(uses, filler):
    others = np.vstack([np.random.default_rng(uses).integers(1, 4, (4, 3)) * uses, np.full(3, filler)])
    return [[0, 1], [1, 2], [2, 0, 1], [0, 0, 3]], [0, 1, 0, 2], others


def batch_agrees(sentences, old, others, forget=False, draws=30_000):
    """Four sentences in one batch, against the chance of each outcome of drawing them in turn."""
    shares = np.array([0.3, 0.3, 0.4])

    def counted(topics, without=None):
        counts = others.copy()
        for n, (words, topic) in enumerate(zip(sentences, topics, strict=True)):
            np.add.at(counts[:, topic], words, n != without)
        return counts

    expected, seen = np.full((3,) * 4, float(draws)), np.zeros((3,) * 4)
    for new in itertools.product(range(3), repeat=4):
        for n, words in enumerate(sentences):
            expected[new] *= exact_chances(words, counted([*new[:n], *old[n:]], n), shares)[new[n]]
    starts = np.cumsum([0, *map(len, sentences)])
    batches = batch_units(np.concatenate(sentences).astype(np.int32), starts, np.arange(5), 1)
    assert (batches.unit.tolist(), batches.batch_start.tolist()) == ([0, 1, 2, 3], [0, 4])
    earlier, *listed = count_repeats(batches, len(others))
    repeats, table = (earlier * np.float32(not forget), *listed), as_lane_table(np.tile(shares, (4, 1)))
    first = as_lane_table(counted(old)).astype(np.int32)
    first_totals = first.sum(axis=0, dtype=np.int32)
    for key in np.random.default_rng(0).integers(2**63, size=draws).tolist():
        topic, counts = np.array(old, np.uint8), first.copy()
        sweep_sentences(batches, repeats, topic, counts, first_totals.copy(), table, BETA, 3, key)
        seen[tuple(topic)] += 1
    assert (counts[:, :3] == counted(topic)).all()
    return agree(seen, expected)


@pytest.mark.parametrize(("uses", "filler"), [(1, 0), (1, 40), (1, 10**6), (6, 300), (6, 10**6), (100, 10**4)])
def test_a_batch_is_drawn_as_if_one_sentence_at_a_time(uses, filler):
    assert batch_agrees(*sharing_words(uses, filler))


@pytest.mark.parametrize("uses", [1, 3])
def test_a_batch_allows_for_its_own_sentences_joining_a_small_topic(uses):
    """No word is shared, so only the topics' totals tie the sentences together."""
    assert batch_agrees(np.arange(8).reshape(4, 2).tolist(), [0, 0, 0, 0], np.full((8, 3), uses))


def test_a_batch_allows_for_moves_that_were_not_proposed():
    """Sixteen one-word sentences are all of topic 0, so its bound is loose.

    Most of the first fifteen are proposed to stay, are rejected and join topic 1. The last must see that.
    """
    beta, words, bounds = 1e-4, np.arange(16, dtype=np.int32), np.arange(17)
    shares, others = np.array([[0.98, 0.02, 1e-9]] * 15 + [[1e-9, 0.5, 0.5]]), np.tile([0, 1, 1], (16, 1))
    batches, counts, table = batch_units(words, bounds, bounds, 1), lane_table(16, 3, np.int32), as_lane_table(shares)
    repeats, joined, chances = count_repeats(batches, 16), 0, []
    for key in range(3000):
        topic, counts[:, :3] = np.zeros(16, np.uint8), others + np.array([1, 0, 0])
        sweep_sentences(batches, repeats, topic, counts, counts.sum(axis=0, dtype=np.int32), table, beta, 3, key)
        counts[15, topic[15]] -= 1
        chances.append(exact_chances([15], counts[:, :3], shares[15], beta)[1])
        joined += topic[15] == 1
    chances = np.array(chances)
    assert abs(joined - chances.sum()) < 4 * np.sqrt(chances @ (1 - chances))


def test_a_batch_that_ignores_its_shared_words_is_found_out():
    assert not batch_agrees(*sharing_words(6, 10**6), forget=True)
