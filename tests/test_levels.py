import numpy as np
import pytest

from whystars.engine.core.levels import rating_levels


def test_fractions_round_to_the_nearest_star_and_keep_the_average():
    ratings = np.array([1, 3.75, 4, 4.5, 5, np.nan])
    levels = rating_levels(ratings, (1, 5))
    assert levels.index.tolist() == [0, 1, 1, 2, 2, -1]
    assert levels.stars[levels.index[:-1]].mean() == pytest.approx(np.nanmean(ratings))
    assert levels.rounded == 2


@pytest.mark.parametrize(("ratings", "scale"), [([10, 20, 30, 40, 50], (10, 50)), ([0, 1], (0, 1))])
def test_whole_ratings_keep_their_own_levels(ratings, scale):
    levels = rating_levels(np.array(ratings, float), scale)
    assert levels.stars.tolist() == ratings
    assert levels.rounded == 0
