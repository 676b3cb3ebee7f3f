"""How often corrected intervals hold the complaint rates that people's labels give.

The gold's sentences are the population, and each draw labels 300 entries of it. The restaurant sentences have no
reviews, so each stands as one. The hotel sentences are joined into their reviews, and sampled both ways.
"""

import numpy as np
import polars as pl
from common import data_file, print_table
from meaning import aspects_file, read_gold

import whystars

DRAWS, SIZE = 200, 300
RESTAURANT_ASPECTS = {
    "food": {"about": "The food and drinks."},
    "service": {"about": "The staff, the service and the wait."},
    "ambience": {"about": "The atmosphere, the decor and the noise."},
    "value": {"about": "The prices, and value for money."},
}


def whole_reviews(sentences):
    return sentences.group_by("review_id", maintain_order=True).agg(
        pl.col("text").str.join(" "), pl.col("aspects", "polarities").str.join(";")
    )


def rows(name, fit, entries, reviews, size=SIZE):
    reports = [whystars.corrected_drivers(fit, entries.sample(size, seed=seed)) for seed in range(DRAWS)]
    covered = []
    for topic in sorted({row.topic for row in reports[0].drivers}):
        rate = reviews["polarities"].str.contains(f"{topic}=(negative|mixed)").mean()
        found = [row for report in reports if (row := report.of(topic, "complaint"))]
        value, low, high = np.array([[row.reach.value, row.reach.low, row.reach.high] for row in found]).T
        covered.append(((low <= rate) & (rate <= high)).sum() / DRAWS)
        figures = rate, found[0].reach_as_read, value.mean(), (high - low).mean(), covered[-1]
        yield [name, topic, *(f"{figure:.1%}" for figure in figures)]
    yield [name, "all", "", "", "", "", f"{np.mean(covered):.1%}"]


def as_reviews(gold):
    return gold.select(id="review_id", text="text")


def restaurants():
    gold = read_gold("restaurants_sentences.csv").with_columns(review_id="s" + pl.int_range(pl.len()).cast(pl.String))
    rated = pl.read_csv(data_file("gold/restaurants_cebab.csv.gz")).select("text", "rating")
    fit = whystars.fit(rated, aspects=RESTAURANT_ASPECTS)
    fit = fit.follow(whystars.read_reviews(as_reviews(gold), for_scoring=True).table)
    yield from rows("300 restaurant sentences", fit, gold, gold)


def hotels():
    gold = read_gold("hotels_sentences.csv")
    reviews = whole_reviews(gold)
    fit = whystars.fit(as_reviews(reviews), aspects=aspects_file("hotel"))
    yield from rows("300 hotel sentences", fit, gold, reviews)
    yield from rows("100 hotel reviews", fit, reviews, reviews, 100)


if __name__ == "__main__":
    header = [
        "Sample",
        "Aspect",
        "People's rate",
        "As read",
        "Corrected, mean",
        "Width, mean",
        "Coverage",
    ]
    print_table(header, (row for part in (restaurants, hotels) for row in part()))
