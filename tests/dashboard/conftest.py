from types import SimpleNamespace

import polars as pl
import pytest

from support import servers
from support.marked_up import ITEM, as_csv, marked_up_reviews


@pytest.fixture(scope="session")
def chain(up):
    """Five hotels with 80 reviews each, and 520 with one. `ITEM` alone has many complaints about its breakfast."""
    row, hotels = pl.int_range(920), pl.Series([ITEM, "Alder Lodge", "Birch House", "Cedar Court", "Dune Motel"])
    extra = pl.when(row < 40).then(pl.lit(" The breakfast was cold and the food was awful.")).otherwise(pl.lit(""))
    reviews = marked_up_reviews(920).with_columns(
        item=pl.when(row < 400).then(pl.lit(hotels).gather(row // 80 % 5)).otherwise(pl.format("Lone Inn {}", row)),
        text=pl.col("text") + extra,
        rating=(pl.col("rating") - (row < 40)).clip(1, 5),
        state=pl.when(row < 400).then(pl.lit("FL")).otherwise("state"),
    )
    dataset = servers.upload(up, as_csv(reviews))
    return SimpleNamespace(dataset=dataset, fit=servers.fit(up, dataset), reviews=reviews, key=up.key("admin"))


@pytest.fixture
def go(page, up, chain):
    """Signs in, and opens a path."""
    page.request.post(f"{up.url}/sign-in", form={"key": chain.key}, max_redirects=0)
    return lambda path: page.goto(up.url + path)
