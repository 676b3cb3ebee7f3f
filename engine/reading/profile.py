"""What a sample of a column looks like, and choosing among columns by that."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cached_property

import polars as pl

from . import names
from .cells import read_text, translate, without_placeholders
from .date_words import looks_relative
from .dates import readings
from .ratings import MISSING_CODES, labelled_ends, parse_rating
from .states import read_states
from .wording import known_label, worded_scale

_EXAMPLES = 200
_NOT_WRITING = re.compile(r"(https?://|www\.)\S+$|\S+@\S+$|[\[{].*[\]}]$|[\d\W_]*\d[\d\W_]*$", re.DOTALL)
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{1,2}|\S+")


class Profile:
    def __init__(self, cells: pl.Series, caption: str = "") -> None:
        self.name = cells.name
        self.caption = "" if caption.startswith("{") else caption
        self.words = names.words(self.name)
        self._given = cells

    @cached_property
    def cells(self) -> pl.Series:
        return without_placeholders(self._given)

    @cached_property
    def examples(self) -> list[str]:
        filled = self.cells.drop_nulls().to_list()
        return filled[:: max(1, len(filled) // _EXAMPLES)]

    @property
    def filled(self) -> int:
        return self.cells.count()

    @cached_property
    def distinct(self) -> int:
        return self.cells.n_unique() - self.cells.has_nulls()

    def match(self, role: names.Role) -> int:
        """How well the name, or failing that a second header row, fits a role."""
        return role.match(self.name) or min(role.match(self.caption), names.PARTIAL)

    def exactly(self, role: names.Role) -> bool:
        return role.match(self.name) == names.EXACT

    def share(self, test: Callable[[str], object]) -> float:
        return sum(1 for cell in self.examples if test(cell)) / max(len(self.examples), 1)

    @cached_property
    def is_writing(self) -> bool:
        """Mostly words: not numbers, dates, links or lists."""
        if self.distinct <= 11 and self.share(lambda cell: cell.lower() in ("true", "false")) > 0.5:
            return False
        marks = self.share(lambda cell: _NOT_WRITING.match(cell[:300]) or any(readings(cell)) or parse_rating(cell))
        # Amazon's titles begin with the rating, as in "5.0 out of 5 stars Fast".
        return marks <= 0.6 or (self.exactly(names.TITLE) and self.distinct > len(self.levels) > 0 and self.length > 5)

    @cached_property
    def length(self) -> float:
        """Words in a cell, on average."""
        texts = read_text(pl.Series(self.examples, dtype=pl.String)).drop_nulls()
        return sum(len(_WORD.findall(text)) for text in texts) / max(len(texts), 1)

    @cached_property
    def is_prose(self) -> bool:
        varied = self.distinct > 11 or self.distinct * 3 > self.filled or self.length >= 6
        return self.is_writing and self.length >= 3 and varied and self.state_share < 0.5 and self.relative_share < 0.8

    @cached_property
    def is_boilerplate(self) -> bool:
        """Whether the cells are one sentence with a few gaps filled in: most of their words are in nearly all."""
        cells = [set(_WORD.findall(cell)) for cell in self.examples]
        counts = Counter(word for cell in cells for word in cell).values()
        return (
            len(cells) >= 4 and self.length >= 6 and 2 * sum(n for n in counts if n >= 0.6 * len(cells)) > sum(counts)
        )

    @cached_property
    def runs(self) -> int:
        """How often the value differs from the row above."""
        return len(self.cells.drop_nulls().rle())

    @cached_property
    def ratings(self) -> pl.Series | None:
        """The sample as ratings, if most of it reads as such."""
        ends = labelled_ends(self.cells.drop_nulls().unique().to_list()) if self.distinct <= 15 else None
        labels = ends[0] if ends else {}
        if self.share(lambda cell: cell in labels or parse_rating(cell)) >= 0.7:
            parsed = ((cell, parse_rating(cell)) for cell in self.cells.drop_nulls().unique())
            values = {cell: rating.value for cell, rating in parsed if rating and rating.value not in MISSING_CODES}
            return translate(self.cells, values | labels, pl.Float64)
        if self.distinct <= 15 and self.share(known_label) >= 0.7:
            known = worded_scale([cell for cell in self.cells.drop_nulls().unique() if known_label(cell)])
            return translate(self.cells, known[0] if known else {}, pl.Float64)
        return None

    @cached_property
    def levels(self) -> list[float]:
        return [] if self.ratings is None else self.ratings.drop_nulls().unique().sort().to_list()

    @cached_property
    def is_verdict(self) -> bool:
        """Whether it only says "Recommended" or "Not Recommended", as Steam's titles do."""
        return self.distinct <= 2 and self.share(lambda cell: "recommend" in (known_label(cell) or "")) == 1

    @cached_property
    def looks_rated(self) -> bool:
        """Whether the cells alone suggest ratings, and not counts, flags or row numbers."""
        if not self.levels or self.ratings is None:
            return False
        if (
            self.is_verdict
            or self.share(lambda cell: re.search(r"(?i)[★⭐]|star|out of|^\d+(\.\d)?/(5|10)$", cell)) > 0.7
        ):
            return True
        ratings = self.ratings.drop_nulls()
        counting = len(ratings) > 2 and bool((ratings.diff().drop_nulls() == 1).all()) and self.levels[0] <= 1
        tens = set(self.levels) <= set(range(10, 51, 5)) and len(self.levels) > 2
        small = self.levels[0] >= 0 and 3 <= self.levels[-1] <= 10 and (ratings == 0).sum() < 0.4 * len(ratings)
        return (tens or small) and not counting

    @cached_property
    def date_share(self) -> float:
        return self.share(lambda cell: any(readings(cell)))

    @cached_property
    def relative_share(self) -> float:
        """Of dates such as "3 months ago"."""
        return self.share(looks_relative)

    @cached_property
    def state_share(self) -> float:
        short = pl.Series([cell[-100:] for cell in self.examples], dtype=pl.String)
        return read_states(short).count() / max(len(short), 1)


def prefer(columns: list[Profile], *tests: Callable[[Profile], object]) -> list[Profile]:
    """Narrow the columns by each test in turn, unless none would be left."""
    for test in tests:
        if len(columns) > 1:
            columns = [column for column in columns if test(column)] or columns
    return columns


def are_identical(columns: list[Profile], cells: Callable[[Profile], pl.Series | None]) -> bool:
    """Whether `cells` gives the same values for every column, so that it does not matter which is read."""
    first = cells(columns[0])
    return first is not None and all((other := cells(c)) is not None and first.equals(other) for c in columns[1:])
