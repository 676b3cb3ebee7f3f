"""Hotels that share a name are told apart by their places. A product is not split by where its buyers live."""

import numpy as np
import polars as pl
import pytest

import whystars
from support import servers
from whystars.engine.reading.items import tell_items_apart, with_given_items
from whystars.engine.result.filters import Filters

STATES = ["CA", "FL", "ID", "NY", "OH", "TX"]


def stays(*hotels):
    """Eight reviews of each (name, state, town), and of twelve hotels with names of their own."""
    hotels = [*hotels, *((f"Hotel {n}", STATES[n % 6], f"Town {n}") for n in range(12))]
    return pl.DataFrame([one for one in hotels for _ in range(8)], ["item", "state", "extra:city"], orient="row")


def chain_names(table):
    return {name for name in tell_items_apart(table)["item"] if not name.startswith("Hotel ")}


@pytest.mark.parametrize(
    ("places", "expected"),
    [
        ([("ID", "Boise"), ("TX", "Austin")], {"Inn (Boise, ID)", "Inn (Austin, TX)"}),
        ([("TX", "Waco"), ("TX", "Austin")], {"Inn (Waco, TX)", "Inn (Austin, TX)"}),
        ([("TX", "Waco"), ("TX", "WACO"), ("TX", None)], {"Inn"}),
        ([("ID", "Boise"), ("TX", "Waco"), (None, None)], {"Inn (Boise, ID)", "Inn (Waco, TX)", "Inn (place unknown)"}),
    ],
)
def test_a_name_in_several_places_is_several_items(places, expected):
    table = stays(*(("Inn", *place) for place in places))
    assert chain_names(table) == expected
    assert tell_items_apart(table)["item"].tail(96).equals(table["item"].tail(96))
    assert with_given_items(tell_items_apart(table)).equals(table)


def test_a_file_of_a_few_chains_is_split_too():
    rows = [(f"Chain {n % 3}", state) for n, state in enumerate(STATES) for _ in range(20)]
    assert tell_items_apart(pl.DataFrame(rows, ["item", "state"], orient="row"))["item"].n_unique() == 6


@pytest.mark.parametrize(("products", "reviews"), [(1, 300), (5, 300), (100, 300), (40, 4000)])
def test_a_products_buyers_do_not_split_it(products, reviews):
    for rng in map(np.random.default_rng, range(5)):
        item = rng.integers(products, size=reviews).astype(str)
        table = pl.DataFrame({"item": item, "state": rng.choice(STATES, reviews, p=[0.5, 0.2, 0.1, 0.1, 0.05, 0.05])})
        assert tell_items_apart(table).equals(table)


def test_a_filter_takes_the_shared_name_or_a_label_even_once_the_other_hotel_is_gone():
    table = stays(("Inn", "ID", "Boise"), ("Inn", "TX", "Austin"))
    for reviews, both in ((table, 16), (table.slice(8), 8)):
        found = [Filters(item=name).mask(tell_items_apart(reviews)).sum() for name in ("Inn", "Inn (Austin, TX)")]
        assert found == [both, 8]


def test_real_hotels_are_each_in_one_state(real_data):
    table = whystars.read_reviews(real_data / "hotels_us.csv.gz").table

    def most_states(table):
        return table.group_by("item").agg(pl.col("state").drop_nulls().n_unique())["state"].max()

    assert most_states(table) > 10
    assert most_states(tell_items_apart(table)) == 1


def test_rankings_and_a_one_property_report_keep_to_one_hotel_across_uploads(service):
    places = stays(("Inn", "ID", "Boise"), ("Inn", "TX", "Austin")).rename({"extra:city": "city"})
    table = whystars.demo_reviews(places.height).select("id", "text", "rating").hstack(places)
    dataset = servers.upload(service, table.slice(8).write_csv().encode())
    first = servers.fit(service, dataset, chains=1, sweeps=10)
    servers.upload(service, table.head(8).write_csv().encode(), dataset=dataset)

    def check(fit_id):
        ranking = service.api.get(f"/fits/{fit_id}/states", params={"by": "item", "measure": "rating"}).json()
        assert {row["name"] for row in ranking["estimates"] if "Inn" in row["name"]} == {
            "Inn (Boise, ID)",
            "Inn (Austin, TX)",
        }
        shown = service.api.get(f"/fits/{fit_id}/reviews", params={"item": "Inn (Boise, ID)"}).json()["reviews"]
        assert {review["id"] for review in shown} == set(table["id"].head(8))

    check(first)
    check(servers.fit(service, dataset, chains=1, sweeps=10))
