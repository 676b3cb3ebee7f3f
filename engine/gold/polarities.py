"""Whether a labelled entry complains about each of its aspects or praises it, written as `service=negative`."""

from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
import polars as pl

from ..core.arrays import Array
from ..core.record import ThemeKind
from .spelling import aspect_key

Polarity = Literal["negative", "positive", "mixed", "neutral"]
SIDES: dict[Polarity, frozenset[ThemeKind]] = {
    "negative": frozenset(["complaint"]),
    "positive": frozenset(["praise"]),
    "mixed": frozenset(["complaint", "praise"]),
    "neutral": frozenset(),
}
_POLARITY_OF = {sides: polarity for polarity, sides in SIDES.items()}
WORDS: dict[str, Polarity] = {"complaint": "negative", "praise": "positive", "both": "mixed", "conflict": "mixed"}
WORDS |= {"neither": "neutral", "negative": "negative", "positive": "positive", "mixed": "mixed", "neutral": "neutral"}
POLARITIES = pl.List(pl.String())
"""One polarity for each of an entry's aspects, as `ASPECT=POLARITY`. Null unless every aspect has one."""


def parse(items: Iterable[str], aspects: Sequence[str]) -> dict[str, Polarity]:
    """By aspect, in any spelling. A bare polarity is that of every aspect, and an item of any other form is ignored."""
    sides: dict[str, frozenset[ThemeKind]] = {}
    for item in items:
        name, _, word = item.rpartition("=")
        if polarity := WORDS.get(word.strip().lower()):
            for aspect in (one for one in aspects if not name or aspect_key(one) == aspect_key(name)):
                sides[aspect] = sides.get(aspect, frozenset()) | SIDES[polarity]
    return {aspect: _POLARITY_OF[sides[aspect]] for aspect in aspects if aspect in sides}


def to_cell(polarities: dict[str, Polarity] | None, aspects: Sequence[str]) -> list[str] | None:
    """A cell of `POLARITIES`."""
    if polarities is None or any(aspect not in polarities for aspect in aspects):
        return None
    return [f"{aspect}={polarities[aspect]}" for aspect in aspects]


def from_cells(cells: pl.Series, aspects: pl.Series) -> pl.Series:
    """`POLARITIES`, from texts such as `service=negative; food=positive`. All null if no cell has any."""
    rows = zip(cells.fill_null("").to_list(), aspects.to_list(), strict=True)
    found = [to_cell(parse(cell.split(";"), names), names) for cell, names in rows]
    return pl.Series("polarities", found if any(found) else [None] * len(found), POLARITIES)


def agreed(by_rater: list[list[str] | None], aspects: Sequence[str], *, unanimous: bool) -> list[str] | None:
    """For an entry's aspects, the complaints and praise that any rater found, or else that all did."""
    if any(items is None for items in by_rater):
        return None
    answers = [parse(items or [], aspects) for items in by_rater]
    combine = frozenset.intersection if unanimous else frozenset.union
    sides = {name: combine(*(SIDES[one.get(name, "neutral")] for one in answers)) for name in aspects}
    return to_cell({name: _POLARITY_OF[side] for name, side in sides.items()}, aspects)


def labelled_as(kind: ThemeKind, polarities: pl.Series, names: Sequence[str]) -> Array:
    """(entries, names) bool: whether each entry has this kind of opinion about each aspect."""
    words = [polarity for polarity, sides in SIDES.items() if kind in sides]
    found = np.zeros((len(polarities), len(names)), bool)
    for column, name in enumerate(names):
        for word in words:
            found[:, column] |= polarities.list.contains(pl.lit(f"{name}={word}")).fill_null(False).to_numpy()
    return found
