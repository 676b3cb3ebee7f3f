import polars as pl
import pytest

import whystars
from support.raters import SEEDS, rate
from whystars.engine.gold.gold_sets import sentence_spans

QUICK = {"aspects": SEEDS, "topics": 8, "chains": 1, "sweeps": 30, "threads": 1}


@pytest.fixture(scope="session")
def reviews():
    return whystars.read_reviews(whystars.demo_reviews(1500))


@pytest.fixture(scope="session")
def quick_fit():
    return lambda source, **settings: whystars.fit(source, **QUICK | settings)


@pytest.fixture(scope="session")
def fit(reviews, quick_fit):
    return quick_fit(reviews)


@pytest.fixture(scope="session")
def gold(reviews):
    """The sentences of 200 reviews, labelled by rule."""
    table = reviews.table.head(200)
    spans = sentence_spans(table["text"]).iter_rows()
    rows = [(table["id"][row], table["text"][row][start:stop]) for row, start, stop in spans]
    return pl.DataFrame(
        [(review, text, ";".join(rate(text))) for review, text in rows], ["review_id", "text", "aspects"], orient="row"
    )
