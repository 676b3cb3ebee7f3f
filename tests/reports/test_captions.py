"""A figure on a page is what its caption says."""

import re

import polars as pl
import pytest
from markupsafe import Markup

import whystars
from support import servers


@pytest.fixture(scope="module")
def table():
    return whystars.demo_reviews(400).select("id", "text", "rating", "item", "state")


@pytest.fixture(scope="module")
def server(tmp_path_factory, table):
    with servers.in_process(tmp_path_factory.mktemp("data")) as running:
        running.pages = running.client("viewer", prefix="")
        worst = table["item"].mode().min()
        rated = table.with_columns(service=pl.when(pl.col("item") == worst).then(1).otherwise("rating"))
        running.dataset = servers.upload(running, rated.write_csv().encode())
        running.fit = servers.fit(running, running.dataset, model="lda", topics=4)
        running.worst, running.mean_service = worst, rated["service"].mean()
        yield running


def page(server, path, **query):
    return server.pages.get(f"/fits/{server.fit}{path}", params=query).raise_for_status().text


def test_a_share_model_promises_no_gain_if_fixed(server):
    overview = server.api.get(f"/fits/{server.fit}/overview").json()
    assert overview["priorities"]
    assert {row["gain"] for row in overview["priorities"]} == {None}
    for path in ("", "/report"):
        assert "What to fix first" in (html := page(server, path))
        assert not re.search("if fixed|would be [0-9.]+ higher", html)


def test_all_reviews_means_all_of_them_when_sub_ratings_are_filtered_to_one_item(server, table):
    rows = [
        Markup(row).striptags()
        for row in re.findall("(?s)<tr>.*?</tr>", page(server, "/subratings", item=server.worst))
    ]
    assert [row for row in rows if row.startswith(("All reviews", server.worst))] == [
        f"All reviews 400 {server.mean_service:.2f}",
        f"{server.worst} {table.filter(item=server.worst).height} 1.00▼",
    ]


def test_a_map_of_two_states_does_not_call_their_mean_national(server, table):
    states = table["state"].value_counts().sort("count", "state")["state"].tail(2).to_list()
    html = page(server, "/map", state=states)
    assert "across 2 states" in html
    assert not re.search(r'\bnational|"US \d', html)
