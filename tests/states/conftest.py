import numpy as np
import polars as pl
import pytest

import whystars

TRAP = "<img src=x onerror=alert(1)> [bold] \x1b[31m"


@pytest.fixture(scope="session")
def chain():
    """The synthetic hotel chain, with a small territory, reviews with no state and from abroad, and an odd name."""
    row = pl.int_range(pl.len())
    table = whystars.demo_reviews(5000).sample(fraction=1, shuffle=True, seed=0)
    return table.with_columns(
        state=pl.when(row < 5).then(pl.lit("PR")).when(row >= 15).then("state"),
        country=pl.when(row.is_between(5, 7)).then(pl.lit("Canada")).otherwise(pl.lit("USA")),
        trip_type=pl.when(row % 10 == 0).then(pl.lit(TRAP)).otherwise("trip_type"),
    )


@pytest.fixture(scope="session")
def measures_file(chain, tmp_path_factory):
    """A synthetic measure that follows each state's mean rating."""
    table = chain.drop_nulls("state").group_by("state").agg(spend=1000 * pl.col("rating").mean()).sort("state")
    path = tmp_path_factory.mktemp("measures") / "spend.csv"
    noise = np.random.default_rng(0).normal(0, 40, table.height)
    table.with_columns(pl.col("spend") + noise, spend_se=30).write_csv(path)
    return path
