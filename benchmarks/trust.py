"""How often a fit at default settings is trusted: four sets of real reviews, three seeds each."""

import argparse
import itertools
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import get_args

import numpy as np
import polars as pl
from common import data_file, print_table

import whystars
from whystars.engine.core.settings import ModelName

DATA = {
    "hotels_us": ("hotels_us.csv.gz", None),
    "doctors": ("doctors_us.csv.gz", 3000),
    "tripadvisor": ("hotels_tripadvisor.csv.gz", 2000),
    "cebab": ("gold/restaurants_cebab.csv.gz", None),
}
"""Each file, and how many of its first reviews are used."""
MODELS = "aspects", "lda", "sentence-lda", "sticky-lda"
HEADER = ["Model", "Reviews", "Seed", "Verdict", "Worst R-hat", "Least sample size", "Sweeps", "Tentative topics"]
HEADER += ["Topics in doubt", "Held-out R²", "`topics_r2`", "Held-out slope", "Wall seconds", "CPU seconds"]


@cache
def reviews_of(name: str, shuffled: bool) -> whystars.Reviews:
    file, count = DATA[name]
    reviews = whystars.read_reviews(data_file(file))
    table = reviews.table.head(count or len(reviews))
    return replace(reviews, table=table.with_columns(pl.col("rating").shuffle(seed=0)) if shuffled else table)


def held_out_slope(fit: whystars.Fit) -> float:
    """Of the held-out ratings on their predictions. Inflated effects would put it below 1."""
    ratings = fit.reviews["rating"].to_numpy()
    rows = fit.reviews["held_out"].to_numpy() & ~np.isnan(ratings)
    return np.polyfit(fit.annotations.predicted[rows], ratings[rows], 1)[0]


def rows(options: argparse.Namespace, verdicts: dict[str, Counter]) -> Iterator[list[object]]:
    for model, name, seed in itertools.product(options.model, options.data, options.seed):
        reviews = reviews_of(name, options.shuffled)
        wall, cpu = time.perf_counter(), time.process_time()
        fit = whystars.fit(reviews, model=model, seed=seed, preset=options.preset, sweeps=options.sweeps)
        wall, cpu, record = time.perf_counter() - wall, time.process_time() - cpu, fit.record
        verdicts.setdefault(model, Counter())[record.verdict.level] += 1
        drawn = [effect for effect in record.effects if effect.rhat and effect.ess]
        yield [
            f"`{model}`",
            name,
            seed,
            record.verdict.level,
            f"{max(effect.rhat for effect in drawn):.3f}" if drawn else "",
            f"{min(effect.ess for effect in drawn):.0f}" if drawn else "",
            record.sweeps,
            f"{sum(topic.tentative for topic in record.topics)} of {len(record.topics)}",
            sum(bool(topic.doubts) for topic in record.topics),
            f"{record.holdout.r2:.2f}",
            f"{record.holdout.topics_r2:.2f}",
            f"{held_out_slope(fit):.2f}",
            f"{wall:.0f}",
            f"{cpu:.0f}",
        ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", nargs="+", choices=get_args(ModelName), default=MODELS)
    parser.add_argument("--data", nargs="+", choices=DATA, default=list(DATA))
    parser.add_argument("--seed", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--preset", choices=["paper"], help="sample the full posterior, as the papers do")
    parser.add_argument("--sweeps", type=int, help="a few must never be trusted")
    parser.add_argument("--shuffled", action="store_true", help="shuffle the ratings, which must never be trusted")
    counted: dict[str, Counter] = {}
    print_table(HEADER, rows(parser.parse_args(), counted))
    levels = "trusted", "caution", "unreliable"
    print_table(
        ["Model", *levels], ([f"`{model}`", *map(found.__getitem__, levels)] for model, found in counted.items())
    )
