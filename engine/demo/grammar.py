"""Writing synthetic reviews from what each guest has to say."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import polars as pl

from ..core.arrays import Array

_CHOICE = re.compile(r"\{([^{}]*)\}")
_ENDINGS = [". ", "! ", ", but ", ". However, "]


@cache
def load(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / f"{name}.toml").read_text("utf-8"))


def expand(template: str) -> list[str]:
    """Every sentence that a template can give."""
    choice = _CHOICE.search(template)
    if not choice:
        return [template]
    head, tail = template[: choice.start()], template[choice.end() :]
    return [sentence for option in choice[1].split("|") for sentence in expand(head + option + tail)]


def draw_sentences(groups: list[list[str]], group: Array, rng: np.random.Generator) -> pl.Series:
    """For each entry of `group`, a sentence from a random template of that group."""
    expanded = [expand(template) for templates in groups for template in templates]

    def pick(sizes: list[int], which: Array) -> Array:
        return np.asarray(np.cumsum([0, *sizes])[which] + rng.integers(np.array(sizes)[which]))

    template = pick(list(map(len, groups)), group)
    pool = pl.Series([sentence for sentences in expanded for sentence in sentences])
    return pool.gather(pick(list(map(len, expanded)), template))


def write_reviews(subjects: list[str], opinions: Array, ratings: Array, rng: np.random.Generator) -> pl.Series:
    """One text per row of `opinions` (reviews, subjects), where 1 is praise, -1 a complaint and 0 silence."""
    grammar = load("grammar")
    groups = [grammar[kind][subject] for kind in ("praise", "complaint") for subject in subjects]
    groups += [grammar["openings"], *grammar["verdicts"]]
    opening = 2 * len(subjects)

    review, subject = np.nonzero(opinions)
    tone = opinions[review, subject]
    again = np.flatnonzero(rng.random(len(review)) < 0.12)  # some guests make a point twice
    place = rng.random(len(review))
    said = np.append(np.arange(len(review)), again)
    review, subject, tone, place = review[said], subject[said], tone[said], place[said]
    opens = np.flatnonzero((rng.random(len(ratings)) < 0.45) | ~opinions.any(axis=1))
    closes = np.flatnonzero(rng.random(len(ratings)) < 0.45)

    review = np.concatenate([review, opens, closes])
    order = np.lexsort((np.concatenate([place, np.full(len(opens), -1), np.full(len(closes), 2)]), review))
    group = np.concatenate(
        [subject + len(subjects) * (tone < 0), np.full(len(opens), opening), opening + ratings[closes]]
    )
    review, tone = review[order], np.pad(tone, (0, len(opens) + len(closes)))[order]

    chance = rng.random(len(review))
    turns = (tone > 0) & (np.append(tone[1:], 0) < 0) & (np.append(review[1:], -1) == review) & (chance < 0.6)
    pieces = pl.DataFrame(
        {
            "review": review,
            "sentence": draw_sentences(groups, group[order], rng),
            "ending": pl.Series(_ENDINGS).gather(np.where(turns, 2 + (chance < 0.15), (tone != 0) & (chance > 0.9))),
            "runs_on": np.roll(turns, 1),
        }
    )
    sentence = pl.col("sentence")
    capitalised = sentence.str.head(1).str.to_uppercase() + sentence.str.slice(1)
    repeats = (sentence == sentence.shift()) & (pl.col("review").diff() == 0) & pl.Series(~turns)
    written = pieces.filter(~repeats.fill_null(False)).select(
        "review", text=pl.when("runs_on").then(sentence).otherwise(capitalised) + pl.col("ending")
    )
    return written.group_by("review", maintain_order=True).agg(pl.col("text").str.join(""))["text"].str.strip_chars()
