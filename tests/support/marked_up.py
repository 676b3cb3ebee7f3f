"""Synthetic reviews with markup wherever a user's text can go."""

import polars as pl

from whystars.engine.demo.reviews import demo_reviews

MARKUP = "<q data-planted>x</q>"
"""If a page reads it as HTML, `[data-planted]` finds it. The cleaning of review texts knows no such tag."""
ITEM = f'=Inn & "Co" {MARKUP}'
COLUMN = f"trip {MARKUP}"


def marked_up_reviews(count=1200):
    reviews = demo_reviews(count)
    return reviews.with_columns(
        text=pl.col("text")
        + pl.when(pl.int_range(count) % 3 == 0).then(pl.lit(f" The {MARKUP} room was dirty.")).otherwise(pl.lit("")),
        item=pl.when(pl.col("state") == "FL").then(pl.lit(ITEM)).otherwise("item"),
    ).rename({"trip_type": COLUMN})


def as_csv(reviews):
    return reviews.write_csv().encode()
