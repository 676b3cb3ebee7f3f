"""How well themes find planted problems, how much they cover, how they last over re-fits, and what time they take.

Name some of the parts (planted, coverage, refits) to run only those. `sentences` prints random sentences of the
costliest complaints and the largest themes, for someone to judge.
"""

import cProfile
import pstats
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
from common import data_file, print_table

import whystars

SEEDS = 0, 1, 2
FILES = "hotels_us.csv.gz", "doctors_us.csv.gz", "attractions.csv.gz"
PLANTED_COST = 1.0
THEME_STEPS = {"find_fit_themes", "effects_of_themes", "with_own_theme_names", "opinions", "theme_space"}
"""The functions that a fit runs only for its themes."""


def complaints(fit):
    return sorted(whystars.themes(fit, kind="complaint").themes, key=lambda theme: -theme.reviews)


def planted_reviews(problems, seed):
    """5,000 real reviews. Each problem's sentence ends one of them, whose rating falls by `PLANTED_COST`."""
    source = whystars.read_reviews(data_file(FILES[0]))
    table = source.table.sample(5000, shuffle=True, seed=seed).with_row_index("row")
    rows = table.filter(pl.col("rating") >= source.scale[0] + PLANTED_COST)["row"].head(problems.height)
    table = table.join(problems.select("problem", row=rows, added="text"), on="row", how="left", maintain_order="left")
    table = table.with_columns(
        text=pl.concat_str("text", "added", separator="\n", ignore_nulls=True),
        rating=pl.col("rating") - PLANTED_COST * pl.col("problem").is_not_null(),
    )
    return whystars.Reviews(table.select(source.table.columns), source.scale), table["problem"]


def planted():
    problems, runs = pl.read_csv(Path(__file__).with_name("planted_problems.csv")), []
    for seed in SEEDS:
        reviews, problem = planted_reviews(problems, seed)
        fit = whystars.fit(reviews, seed=seed)
        themes = {theme.id: theme for theme in complaints(fit)}
        said = fit.annotations.themed.unique(["review", "theme"])
        said = said.select(
            id=pl.Series(fit.scorer.theme_ids).gather(said["theme"]), problem=problem.gather(said["review"])
        )
        for (name,), own in problems.group_by("problem", maintain_order=True):
            counts = said.filter(pl.col("problem") == name, pl.col("id").is_in(themes))["id"].value_counts()
            # A theme is the problem's own if at least half of its reviews are planted ones.
            found = [(count, theme) for theme, count in counts.rows() if 2 * count >= themes[theme].reviews]
            count, theme = max(found, default=(0, None))
            runs.append((name, own.height, count / own.height, themes.get(theme)))
    rows = []
    for name, size in dict.fromkeys(run[:2] for run in runs):
        shares, themes = zip(*(run[2:] for run in runs if run[0] == name), strict=True)
        found = list(filter(None, themes))
        covered = sum(theme.low <= -PLANTED_COST <= theme.high for theme in found)
        stars = ", ".join(f"{theme.stars:.2f}" for theme in found)
        rows.append([name, size, ", ".join(f"{share:.0%}" for share in shares), stars, f"{covered} of {len(found)}"])
    print_table(["Problem", "Reviews", "In its theme, by seed", "Stars", "Cost inside the interval"], rows)


def coverage():
    def row(file):
        profile, began = cProfile.Profile(time.perf_counter), time.perf_counter()
        fit = profile.runcall(whystars.fit, data_file(file), threads=1)
        seconds = time.perf_counter() - began
        own = sum(figures[3] for (_, _, name), figures in pstats.Stats(profile).stats.items() if name in THEME_STEPS)
        topics = whystars.themes(fit).coverage
        left = np.average([topic.without_theme for topic in topics], weights=[topic.complaints for topic in topics])
        return file, len(complaints(fit)), f"{1 - left:.0%}", f"{own / (seconds - own):.0%}"

    print_table(["Reviews", "Themes of complaint", "Of the topics' complaints", "Time added"], map(row, FILES))


def refits():
    def row(seed):
        source = whystars.read_reviews(data_file(FILES[0]))
        table, fits = source.table.sample(fraction=1, shuffle=True, seed=seed), []
        for step in range(5, -1, -1):
            reviews = whystars.Reviews(table.head(round(len(table) / 1.1**step)), source.scale)
            fits.append(whystars.fit(reviews, seed=seed, previous=fits[-1] if fits else None))
        first = {theme.id: theme.name for theme in complaints(fits[0])[:30]}
        later = [{theme.id: theme.name for theme in fit.record.themes} for fit in fits[1:]]
        kept = [theme for theme in first if all(theme in names for names in later)]
        return seed, len(kept), sum(later[-1][theme] == first[theme] for theme in kept)

    print_table(["Seed", "Of the 30 largest themes, ids kept through five re-fits", "And names"], map(row, SEEDS))


def sentences():
    def show(title, count, **about):
        print(f"\n## {title}")
        for number, one in enumerate(whystars.sentences(fit, **about, order="random", limit=count).sentences, 1):
            print(number, " ".join(f"{one.before[-50:]}[{one.text[:150]}]{one.after[:30]}".split()))

    for file in FILES:
        fit = whystars.fit(data_file(file))
        for cost in whystars.drivers(fit).costs()[:5]:
            show(f"{file}: {cost.name}", 30, topic=cost.topic, polarity="complaint")
        for theme in complaints(fit)[:15]:
            show(f"{file}: {theme.name}", 20, theme=theme.id)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (planted, coverage, refits, sentences)}
    for name in sys.argv[1:] or list(parts)[:-1]:
        parts[name]()
