from datetime import date
from urllib.parse import parse_qsl, urlencode

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whystars.engine.core.errors import InputError
from whystars.engine.reports.filter_choices import filter_choices
from whystars.engine.result.filters import Filters

values = st.lists(st.text(min_size=1), min_size=1, max_size=3).map(tuple)


@given(
    st.builds(
        Filters,
        date_from=st.none() | st.dates(),
        state=st.sampled_from([(), ("CA", "TX"), ("Tuscany",)]),
        item=values,
        rating_max=st.none() | st.floats(allow_nan=False, allow_infinity=False),
        extra=st.dictionaries(st.text(), values, max_size=2),
    ),
    st.sampled_from(["", "segment."]),
)
def test_a_filter_survives_its_url(filters, prefix):
    pairs = parse_qsl(urlencode([*filters.to_query(prefix), ("other.state", "WA"), ("topic", "x")]))
    assert Filters.from_query(pairs, prefix) == filters


def test_every_condition_applies(fit):
    query = "state=CA&state=TX&from=2023-03&to=2024-02&rating_min=6&rating_max=7&extra:trip=work&item="
    filters = Filters.from_form(parse_qsl(query, keep_blank_values=True))
    expected = [
        row["id"]
        for row in fit.reviews.iter_rows(named=True)
        if row["state"] != "NY"
        and date(2023, 3, 1) <= row["date"] <= date(2024, 2, 29)
        and row["rating"] in (6, 7)
        and row["extra:trip"] == "work"
    ]
    assert expected
    assert filters.apply(fit).reviews["id"].to_list() == expected
    assert filters.describe() == "California or Texas, trip work, 2023-03-01 to 2024-02-29, rated 6 to 7"


@pytest.mark.parametrize(
    ("loose", "exact"),
    [
        ("state=ca", "state=CA"),
        ("state=California&state=new+york", "state=CA&state=NY"),
        ("item=inn+7&item=Inn+8", "item=Inn+7&item=Inn+8"),
        ("extra:trip=WORK", "extra:trip=work"),
    ],
)
def test_a_value_matches_however_it_is_spelt(fit, loose, exact):
    found, expected = (Filters.from_query(parse_qsl(query)).mask(fit.reviews) for query in (loose, exact))
    assert expected.any()
    assert found.tolist() == expected.tolist()


def test_values_that_differ_only_in_case_stay_apart():
    assert Filters(item="aB").mask(pl.DataFrame({"item": ["aB", "Ab", None]})).tolist() == [True, False, False]


def test_a_missing_value_fails_a_condition():
    table = pl.DataFrame({"rating": [None, 0.0], "date": [None, date(2024, 1, 1)]})
    assert Filters(rating_min=0).mask(table).tolist() == [False, True]


def test_narrowing_replaces_one_column_and_keeps_the_rest():
    narrowed = Filters(date_from=date(2024, 2, 10), state=("CA", "TX")).narrow("state", "TX")
    assert narrowed == Filters(date_from=date(2024, 2, 10), state=("TX",))


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("state=", "'state' has no value"),
        ("state=CA&from=", "'from' has no value"),
        ("extra:trip=", "'extra:trip' has no value"),
        ("from=soon", "a date such as"),
        ("to=0000-02", "a date such as"),
        ("rating_min=nan", "a number"),
        ("from=2024-05&to=2024-01", "Swap"),
        ("rating_min=4&rating_max=2", "Swap"),
        ("extra:brand=x", "no column 'brand'. They have: trip"),
    ],
)
def test_a_bad_filter_names_its_remedy(fit, query, message):
    with pytest.raises(InputError, match=message):
        Filters.from_query(parse_qsl(query, keep_blank_values=True)).apply(fit)


def test_each_choice_selects_as_many_reviews_as_it_says(fit):
    choices = filter_choices(fit)
    assert [column.key for column in choices.columns] == ["state", "item", "extra:trip"]
    for choice in choices.choices:
        assert Filters().narrow(choice.column, choice.value).mask(fit.reviews).sum() == choice.reviews
