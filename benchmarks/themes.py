"""How well themes find planted problems, how much they cover, how they last over re-fits, and what time they take.

Name some of the parts (planted, coverage, refits) to run only those. `sentences` prints random sentences of the
costliest topics, of the largest themes and of all complaints, for someone to judge.
"""

import sys
import time
from contextlib import ExitStack
from pathlib import Path
from pkgutil import resolve_name
from unittest.mock import patch

import numpy as np
import polars as pl
from common import data_file, print_table

import whystars
from whystars.engine.core.annotations import LIKELY
from whystars.engine.text.theme_names import quoted_clauses

SEEDS = 0, 1, 2
FILES = "hotels_us.csv.gz", "doctors_us.csv.gz", "attractions.csv.gz"
PLANTED = "planted_problems.csv", "planted_problems_second.csv"
"""The finding of themes was tuned on the first. The second is a test, so do not tune on it."""
PLANTED_COST = 1.0
THEME_STEPS = (
    "fitting.topic_meanings.theme_space",
    "meaning.theme_space.ThemeSpace.opinions",
    "fitting.labelling.find_fit_themes",
    "meaning.themes.ThemeModel.label",
    "fitting.learnt.effects_of_themes",
    "fitting.assembly.with_own_theme_names",
)
"""The functions that a fit runs only for its themes, under the names by which it calls them."""


def complaints(fit):
    return sorted(whystars.themes(fit, kind="complaint").themes, key=lambda theme: -theme.reviews)


def planted_reviews(problems, seed):
    """5,000 real reviews, and for each its `problem` and the `cost` of that.

    Each problem's sentence opens one review, whose rating falls by `PLANTED_COST` unless it is already the lowest.
    Passing over the lowest would plant problems in happier reviews than the rest, and so hide part of the cost.
    At a review's end, the sentence could stand under the heading "Good:".
    """
    source = whystars.read_reviews(data_file(FILES[0]))
    table = source.table.sample(5000, shuffle=True, seed=seed).with_row_index("row")
    rows = table.filter(pl.col("rating").is_not_null())["row"].head(problems.height)
    table = table.join(problems.select("problem", row=rows, added="text"), on="row", how="left", maintain_order="left")
    cost = (pl.col("rating") - source.scale[0]).clip(upper_bound=PLANTED_COST) * pl.col("problem").is_not_null()
    table = table.with_columns(
        text=pl.concat_str("added", "text", separator="\n", ignore_nulls=True),
        rating=pl.col("rating") - cost,
        cost=cost,
    )
    return whystars.Reviews(table.select(source.table.columns), source.scale), table.select("problem", "cost")


def planted():
    for file in PLANTED:
        print(file)
        find_planted(pl.read_csv(Path(__file__).with_name(file)))


def find_planted(problems):
    runs = []
    for seed in SEEDS:
        reviews, truth = planted_reviews(problems, seed)
        fit = whystars.fit(reviews, seed=seed)
        themes = {theme.id: theme for theme in complaints(fit)}
        said = fit.annotations.themed.unique(["review", "theme"])
        said = said.select(
            id=pl.Series(fit.scorer.theme_ids).gather(said["theme"]), problem=truth["problem"].gather(said["review"])
        )
        for (name,), own in problems.group_by("problem", maintain_order=True):
            counts = said.filter(pl.col("problem") == name, pl.col("id").is_in(themes))["id"].value_counts()
            # A theme is the problem's own if at least half of its reviews are planted ones.
            found = [(count, theme) for theme, count in counts.rows() if 2 * count >= themes[theme].reviews]
            count, theme = max(found, default=(0, None))
            cost = truth.filter(problem=name)["cost"].mean()
            runs.append((name, own.height, count / own.height, themes.get(theme), -cost))
    rows = []
    for name, size in dict.fromkeys(run[:2] for run in runs):
        own = [run[2:] for run in runs if run[0] == name]
        shares = ", ".join(f"{share:.0%}" for share, _, _ in own)
        found = [(theme, true) for _, theme, true in own if theme]
        covered = sum(theme.low <= true <= theme.high for theme, true in found)
        stars = ", ".join(f"{theme.stars:.2f} ({true:.2f})" for theme, true in found)
        names = "; ".join(dict.fromkeys(theme.name for theme, _ in found))
        rows.append([name, size, shares, stars, f"{covered} of {len(found)}", names])
    print_table(["Problem", "Reviews", "In its theme, by seed", "Stars (true)", "Inside the interval", "Names"], rows)


def timed_fit(file):
    """A fit on one thread, its CPU seconds, and those of them that its themes took."""
    running, spent = [], []

    def timed(step):
        def run(*arguments):
            running.append(time.process_time())
            result, began = step(*arguments), running.pop()
            if not running:  # One step may call another.
                spent.append(time.process_time() - began)
            return result

        return run

    with ExitStack() as patches:
        for name in (f"whystars.engine.{step}" for step in THEME_STEPS):
            patches.enter_context(patch(name, timed(resolve_name(name))))
        began = time.process_time()
        return whystars.fit(data_file(file), threads=1), time.process_time() - began, sum(spent)


def coverage():
    def row(file):
        fit, seconds, own = timed_fit(file)
        topics = whystars.themes(fit).coverage
        left = np.average([topic.without_theme for topic in topics], weights=[topic.complaints for topic in topics])
        return file, len(complaints(fit)), f"{1 - left:.0%}", f"{seconds:.0f}", f"{own / (seconds - own):.0%}"

    header = ["Reviews", "Themes of complaint", "Of the topics' complaints", "CPU seconds", "Added by themes"]
    print_table(header, map(row, FILES))


def some_edits(fit):
    """Each of the 30 largest complaints is renamed, hidden, moved or merged, and each free topic renamed or hidden."""
    themes, home = complaints(fit)[:30], fit.record.topics[0].id
    free = [topic for topic in fit.record.topics if topic.is_listed and not topic.is_aspect]
    edits = {one.id: {"hidden": True} if k % 2 else {"name": f"My {one.id}"} for k, one in enumerate(themes + free)}
    edits |= {theme.id: {"move_to": home} for theme in themes[2::6]}
    return edits | {theme.id: {"merge_into": themes[0].id} for theme in themes[5::6]}


def edits_held(fit, edits):
    record = whystars.apply_edits(fit, edits).record
    fields = {"name": "name", "hidden": "hidden", "move_to": "topic", "merge_into": "merged_into"}
    return {
        one.id
        for one in record.themes + record.topics
        if one.id in edits and all(getattr(one, fields[key]) == value for key, value in edits[one.id].items())
    }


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
        edits = some_edits(fits[0])
        held = set.intersection(*(edits_held(fit, edits) for fit in fits[1:]))
        of_topics = f"{len(held - first.keys())} of {len(edits.keys() - first.keys())}"
        named = sum(later[-1][theme] == first[theme] for theme in kept)
        return seed, len(kept), named, len(held & first.keys()), of_topics

    header = ["Seed", "Of the 30 largest themes, ids kept", "Names kept", "Edits held", "Edits of free topics held"]
    print_table(header, map(row, SEEDS))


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
        print(f"\n## {file}: any complaint")
        for number, (text, theme) in enumerate(random_complaints(fit).rows(), 1):
            print(number, " ".join(text.split()), "->", "no theme" if theme is None else fit.record.themes[theme].name)


def random_complaints(fit):
    """100 clauses that complain about any topic, each with its theme's index."""
    notes = fit.annotations
    clauses = notes.mentions.filter(pl.col("probability") >= LIKELY, pl.col("polarity") < 0)
    clauses = clauses.unique(["review", "start"], maintain_order=True).sample(100, seed=0)
    clauses = clauses.join(notes.themed, on=["review", "start"], how="left", maintain_order="left")
    return clauses.select(quoted_clauses(clauses, fit.reviews["text"]), "theme")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (planted, coverage, refits, sentences)}
    for name in sys.argv[1:] or list(parts)[:-1]:
        parts[name]()
