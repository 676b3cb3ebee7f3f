import numpy as np
import pytest

import whystars
from whystars.engine.core.annotations import PER_REVIEW
from whystars.engine.editing.merging import merge_topics
from whystars.engine.result.column_codes import column_codes
from whystars.engine.result.filters import Filters
from whystars.engine.result.selection import select
from whystars.engine.stats.pooling import codes
from whystars.service.fits.cache import weight

LOW, NOT_LOWEST = Filters(rating_max=4), Filters(rating_min=2)


@pytest.fixture(scope="module")
def pair(fit):
    """The same reviews, filtered twice over and copied out."""
    return NOT_LOWEST.apply(LOW.apply(fit)), fit.subset(LOW.mask(fit.reviews) & NOT_LOWEST.mask(fit.reviews))


def test_a_filtered_fit_has_the_arrays_of_a_subset(pair):
    filtered, copied = pair
    assert copied.reviews.height
    assert filtered.reviews.equals(copied.reviews)
    assert filtered.annotations.mentions.equals(copied.annotations.mentions)
    for name in PER_REVIEW:
        assert np.array_equal(getattr(filtered.annotations, name), getattr(copied.annotations, name), equal_nan=True)


@pytest.mark.parametrize(
    "report",
    [
        whystars.topics,
        whystars.sentences,
        whystars.overview,
        whystars.what_changed,
        lambda fit: whystars.segment_estimates(fit, by="item"),
        lambda fit: whystars.search_reviews(fit, polarity="complaint"),
        lambda fit: whystars.trends(fit, fit.record.topics[1].id),
        lambda fit: whystars.compare(fit, Filters(rating_min=4)),
    ],
)
def test_reports_that_read_the_whole_fit_in_place_agree_with_those_of_a_subset(pair, report):
    assert report(pair[0]) == report(pair[1])


def test_a_filtered_fit_numbers_only_the_values_that_it_has(fit):
    items = fit.reviews["item"]
    filtered = select(fit, items.is_in(items.unique().sort()[1::2].implode()).fill_null(True).to_numpy())
    (numbers, values), (expected, distinct) = column_codes(filtered.reviews, "item"), codes(filtered.reviews["item"])
    assert values == distinct != codes(items)[1]
    assert np.array_equal(numbers, expected)


def test_topics_of_a_filtered_fit_can_be_merged(pair):
    filtered, copied = (merge_topics(fit, {"t3": "noise"}, fit.draws["stars"][:, :, :6]) for fit in pair)
    assert np.array_equal(filtered.annotations.complaint, copied.annotations.complaint)


def test_a_filter_takes_one_value_or_several_and_an_author():
    assert Filters(state="CA", extra={"city": "Reno"}) == Filters(state=["CA"], extra={"city": ["Reno"]})
    assert Filters.from_query([("author", "a1")]).describe() == "by a1"


def test_the_cache_weighs_a_filtered_fit_by_the_whole_that_it_keeps_alive(fit):
    one_review = select(fit, np.arange(fit.reviews.height) == 0)
    assert weight(one_review) == weight(fit) > weight(fit.subset(np.arange(1)))
