import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from whystars.engine.kernels.batches import AHEAD, WINDOW, batch_units
from whystars.engine.kernels.lanes import WIDTH


@given(st.integers(0, 2 * WINDOW + 3), st.sampled_from([1, 3, 40]), st.sampled_from([1, 5, 100]), st.integers(0, 99))
def test_batches_hold_each_unit_once_and_no_review_twice(reviews, most_units, most_words, seed):
    rng = np.random.default_rng(seed)
    review_start = np.r_[0, np.cumsum(rng.integers(most_units + 1, size=reviews))]
    unit_start = np.r_[0, np.cumsum(rng.integers(1, most_words + 1, size=review_start[-1]))]
    batches = batch_units(np.arange(unit_start[-1], dtype=np.int32), unit_start, review_start, 1 + seed % 9)

    assert sorted(batches.unit) == list(range(review_start[-1]))
    assert (batches.review == np.searchsorted(review_start, batches.unit, "right") - 1).all()
    assert (np.diff(batches.start) == np.diff(unit_start)[batches.unit]).all()
    shift = np.repeat(unit_start[batches.unit] - batches.start[:-1], np.diff(batches.start))
    assert (batches.words[:-AHEAD] == np.arange(unit_start[-1]) + shift).all()
    for first, stop in itertools.pairwise(batches.batch_start):
        assert 0 < len(set(batches.review[first:stop])) == stop - first <= WIDTH
    bounds = np.append(review_start[:-1:WINDOW], review_start[-1])
    assert (batches.batch_start[batches.window_start] == bounds).all()


def test_spacing_keeps_neighbouring_reviews_out_of_one_batch():
    bounds = np.arange(WINDOW + 1)
    batches = batch_units(np.zeros(WINDOW, np.int32), bounds, bounds, 8)
    assert (np.diff(batches.review.reshape(-1, WIDTH)) == 8).all()
