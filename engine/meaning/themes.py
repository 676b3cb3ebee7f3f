"""Gives complaints and praise their themes.

A clause goes to the nearest subject, such as the pool. What it finds wrong with that subject then picks the theme.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ..core.annotations import THEMED_SCHEMA
from ..core.arrays import Array
from ..text.labelling import Opinions
from .rowwise import times, unit

NONE = -1
"""In place of a subject or a theme."""
SIGNS = -1, 1
LEAST_COSINE = {-1: 0.45, 1: 0.62}
"""Between a clause and its subject, by sign. Praise has no fault to narrow it, so its subjects are tighter."""
SURE_FAULT = 0.4
FAULT_WEIGHT = 0.2
"""A complaint's likeness to a theme is their cosine, less up to this much if it has some other fault."""
LEAST_LIKENESS = 0.45


@dataclass(frozen=True)
class Subjects:
    centres: Array
    """(2, dimensions): the mean place of the complaints, and of the praise."""
    middles: Array
    """(subjects, dimensions), of length one."""
    signs: Array
    """(subjects,): -1 for a subject of complaints, and 1 for one of praise."""

    def directions(self, opinions: Opinions) -> Array:
        return unit(opinions.places - self.centres[(opinions.signs > 0).astype(int)])

    def nearest(self, directions: Array, signs: Array) -> Array:
        subject = np.full(len(signs), NONE)
        for sign in SIGNS:
            rows, own = signs == sign, np.flatnonzero(self.signs == sign)
            subject[rows] = np.append(own, NONE)[
                nearest_middle(directions[rows], self.middles[own], LEAST_COSINE[sign])
            ]
        return subject


def nearest_middle(directions: Array, middles: Array, least_cosine: float) -> Array:
    """For each direction, the row of `middles` that is nearest, or `NONE` if none is near."""
    if not len(middles):
        return np.full(len(directions), NONE)
    cosines = times(directions, middles.T)
    return np.where(cosines.max(axis=1) >= least_cosine, cosines.argmax(axis=1), NONE)


def plain_faults(opinions: Opinions) -> Array:
    """Each clause's fault. The last one stands for none, for a doubtful one, and for praise."""
    faults = opinions.faults
    return np.asarray(np.where(faults.max(axis=1) >= SURE_FAULT, faults.argmax(axis=1), faults.shape[1] - 1))


@dataclass(frozen=True)
class ThemeModel:
    subjects: Subjects
    theme_of: Array
    """(subjects, faults): a theme's index, or `NONE`."""
    middles: Array
    """(themes, dimensions), of length one."""
    faults: Array
    """(themes, faults): how usual each fault is in the theme, where the commonest has 1."""
    name_words: Array
    """Hashes of the words that a theme's name may use."""
    founded_on: int
    """The number of complaints and praises when the themes were last drawn up afresh."""

    def match(self, opinions: Opinions) -> pl.DataFrame:
        """The rows of `opinions.table` that have a theme, with their `theme` and `likeness`."""
        directions = self.subjects.directions(opinions)
        subject = self.subjects.nearest(directions, opinions.signs)
        rows = np.flatnonzero(subject != NONE)
        theme = self.theme_of[subject[rows], plain_faults(opinions)[rows]]
        rows, theme = rows[theme != NONE], theme[theme != NONE]
        doubt = (opinions.faults[rows] * (1 - self.faults[theme])).sum(axis=1)
        likeness = (directions[rows] * self.middles[theme]).sum(axis=1) - FAULT_WEIGHT * doubt
        matched: pl.DataFrame = opinions.table[rows].with_columns(theme=theme, likeness=likeness)
        return matched.filter(likeness >= LEAST_LIKENESS)

    def label(self, opinions: Opinions) -> pl.DataFrame:
        """The same, with `THEMED_SCHEMA`."""
        return self.match(opinions).select(*THEMED_SCHEMA).cast(THEMED_SCHEMA)

    def keeping_only(self, themes: list[int]) -> "ThemeModel":
        """These themes, numbered afresh."""
        number = np.full(len(self.middles) + 1, NONE, np.int16)
        number[themes] = np.arange(len(themes))
        return replace(self, theme_of=number[self.theme_of], middles=self.middles[themes], faults=self.faults[themes])
