"""Gives complaints and praise their themes.

A clause goes to the nearest subject, such as the pool. What it finds wrong with that subject then picks the theme.
A complaint that this leaves without one can still join a theme by using one of its keywords.
"""

from dataclasses import dataclass, field, replace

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
LEAST_LIKENESS_WITH_KEYWORD, LEAST_LIKENESS_IF_FAINT = 0.27, 0.33
ROWS_AT_ONCE = 20_000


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
    nearest = np.full(len(directions), NONE)
    for start in range(0, len(directions) if len(middles) else 0, ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        cosines = times(directions[rows], middles.T)
        nearest[rows] = np.where(cosines.max(axis=1) >= least_cosine, cosines.argmax(axis=1), NONE)
    return nearest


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
    keywords: Array = field(default_factory=lambda: np.empty(0, np.uint64))
    """Hashes of words, such as "alarm", that much of the time are used within one theme of complaint."""
    keyword_themes: Array = field(default_factory=lambda: np.empty(0, np.int64))

    def match(self, opinions: Opinions) -> pl.DataFrame:
        """The rows of `opinions.table` that have a theme, with their `theme` and `likeness`."""
        directions, table = self.subjects.directions(opinions), opinions.table.with_row_index("row")

        def judged(rows: Array, theme: Array) -> pl.DataFrame:
            doubt = (opinions.faults[rows] * (1 - self.faults[theme])).sum(axis=1)
            likeness = (directions[rows] * self.middles[theme]).sum(axis=1) - FAULT_WEIGHT * doubt
            return table[rows].with_columns(theme=theme.astype(np.int64), likeness=likeness)

        subject = self.subjects.nearest(directions, opinions.signs)
        rows = np.flatnonzero(subject != NONE)
        theme = self.theme_of[subject[rows], plain_faults(opinions)[rows]]
        by_meaning = judged(rows[theme != NONE], theme[theme != NONE]).filter(pl.col("likeness") >= LEAST_LIKENESS)

        left = table.filter(opinions.may_complain).join(by_meaning, on="row", how="anti")
        keywords = pl.DataFrame({"words": self.keywords, "theme": self.keyword_themes})
        uses = left.select("row", "words").explode("words").join(keywords, on="words")
        least = pl.when("faint").then(LEAST_LIKENESS_IF_FAINT).otherwise(LEAST_LIKENESS_WITH_KEYWORD)
        by_keyword = judged(uses["row"].to_numpy(), uses["theme"].to_numpy()).filter(pl.col("likeness") >= least)
        by_keyword = (
            by_keyword.sort("likeness", "theme").unique("row", keep="last").with_columns(sign=pl.lit(-1, pl.Int8))
        )
        return pl.concat([by_meaning, by_keyword]).sort("row")

    def label(self, opinions: Opinions) -> pl.DataFrame:
        """The same, with `THEMED_SCHEMA`."""
        return self.match(opinions).select(*THEMED_SCHEMA).cast(THEMED_SCHEMA)

    def keeping_only(self, themes: list[int]) -> "ThemeModel":
        """These themes, numbered afresh."""
        number = np.full(len(self.middles) + 1, NONE, np.int16)
        number[themes] = np.arange(len(themes))
        has_theme = number[self.keyword_themes] != NONE
        return replace(
            self,
            theme_of=number[self.theme_of],
            middles=self.middles[themes],
            faults=self.faults[themes],
            keywords=self.keywords[has_theme],
            keyword_themes=number[self.keyword_themes[has_theme]],
        )
