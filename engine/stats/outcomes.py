"""Tables with a row for each review and a column for each outcome, which are summed where they are stored.

A report needs only sums by group. A copy of a million filtered reviews, with a column for each of a hundred themes,
would take far longer to make than those sums do.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ..core.arrays import Array
from ..kernels.groups import add_known, add_members, add_rows

BLOCK_ROWS = 4096
"""Where rows have to be copied, this many at a time stay in the processor's cache."""
_UNWEIGHTED, _EVERY_ROW = np.empty(0), np.empty(0, np.int64)


class Outcomes(ABC):
    """In each sum, row i goes to group `index[i]`, unless that is -1. The sums are (size, outcomes) of float64."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @abstractmethod
    def __getitem__(self, rows: Array | slice) -> Self: ...

    @abstractmethod
    def dense(self) -> Array:
        """The table as an array, which must not be changed."""

    def __len__(self) -> int:
        return self.shape[0]

    def reaching(self, least: float) -> "Outcomes":
        """1 where a value is at least this positive number, and otherwise 0."""
        return Computed(lambda values: values >= least, [self])

    def blocks(self) -> Iterator[tuple[slice, Array]]:
        step = BLOCK_ROWS * max(16 // max(self.shape[1], 1), 1)
        for start in range(0, len(self), step):
            yield slice(start, start + step), self[start : start + step].dense()

    def sums(self, index: Array, size: int, weights: Array | None = None) -> tuple[Array, Array]:
        """Each group's weighted sum, and (outcomes,) the plain sum of the squares of all rows that are in a group."""
        index, weights = self._checked(index, size, weights)
        sums, squares = np.zeros((size, self.shape[1])), np.zeros(self.shape[1])
        for rows, block in self.blocks():
            add_rows(index[rows], _EVERY_ROW, weights[rows], _compiled_type(block), 0, sums, squares)
        return sums, squares

    def totals(self) -> Array:
        """(outcomes,) the sum of all rows."""
        return np.asarray(self.sums(np.zeros(len(self), np.int64), 1)[0][0])

    def known_sums(self, index: Array, size: int) -> tuple[Array, Array, Array]:
        """Each group's count, sum and sum of squares, of the values that are not NaN."""
        index, _ = self._checked(index, size, None)
        counts, sums, squares = (np.zeros((size, self.shape[1])) for _ in range(3))
        for rows, block in self.blocks():
            add_known(index[rows], _compiled_type(block), counts, sums, squares)
        return counts, sums, squares

    def _checked(self, index: Array, size: int, weights: Array | None) -> tuple[Array, Array]:
        """Check the lengths and groups, which the kernels do not, and give the types that they are compiled for."""
        if {len(index), len(index if weights is None else weights)} != {len(self)} or index.max(initial=-1) >= size:
            raise ValueError("The index does not match these rows and groups.")
        weights = _UNWEIGHTED if weights is None else np.require(weights, np.float64, ["C", "W"])
        return np.require(index, np.int64, ["C", "W"]), weights


Values = Array | Outcomes


def as_outcomes(values: Values) -> Outcomes:
    return values if isinstance(values, Outcomes) else Stored.of(values)


def _compiled_type(values: Array) -> Array:
    return np.require(values, np.float32 if values.dtype in (np.float32, bool) else np.float64, ["C", "W"])


@dataclass(frozen=True, kw_only=True)
class Picked(Outcomes):
    """Some rows and columns of a larger table."""

    rows: Array | None
    """None for all of them."""
    columns: Array
    known_totals: dict[int, float] = field(default_factory=dict)
    """By column of the larger table. All picks of the same rows share it, since a page asks for totals many times."""

    def __getitem__(self, rows: Array | slice) -> Self:
        if self.rows is not None:
            rows = self.rows[rows]
        elif isinstance(rows, slice):
            rows = np.arange(*rows.indices(len(self)))
        return replace(self, rows=rows, known_totals={})

    def of_columns(self, columns: Sequence[int] | Array) -> Self:
        return replace(self, columns=self.columns[np.asarray(columns, np.int64)])

    def totals(self) -> Array:
        columns = self.columns.tolist()
        if not self.known_totals.keys() >= set(columns):
            self.known_totals.update(zip(columns, super().totals().tolist(), strict=True))
        return np.array([self.known_totals[column] for column in columns])


@dataclass(frozen=True)
class Stored(Picked):
    """Of an array."""

    values: Array

    @staticmethod
    def of(values: Array) -> "Stored":
        return Stored(values, rows=None, columns=np.arange(values.shape[1]))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.values if self.rows is None else self.rows), len(self.columns)

    def dense(self) -> Array:
        if len(self.columns) == 1 and self.rows is not None:
            return np.asarray(self.values[:, self.columns[0]][self.rows, None])
        values = self.values if self.rows is None else self.values.take(self.rows, 0)
        return values if np.array_equal(self.columns, np.arange(values.shape[1])) else values.take(self.columns, 1)

    def sums(self, index: Array, size: int, weights: Array | None = None) -> tuple[Array, Array]:
        index, weights = self._checked(index, size, weights)
        # It is faster to add a whole run of neighbouring columns than to pick some out of it.
        first, stop = (int(self.columns.min()), int(self.columns.max()) + 1) if len(self.columns) else (0, 0)
        sums, squares = np.zeros((size, stop - first)), np.zeros(stop - first)
        rows = _EVERY_ROW if self.rows is None else self.rows
        add_rows(index, rows, weights, _compiled_type(self.values), first, sums, squares)
        if np.array_equal(self.columns, np.arange(first, stop)):
            return sums, squares
        return sums.take(self.columns - first, 1), squares[self.columns - first]


@dataclass(frozen=True)
class Indicators(Picked):
    """1 where a row's list has the column's member, however often, and otherwise 0.

    List r is `members[starts[r]:starts[r + 1]]`, of numbers below `kinds`. No list has the member -1.
    """

    starts: Array
    members: Array
    kinds: int
    rows: Array = field(kw_only=True)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    def zero_unless(self, kept: Array) -> Self:
        """With zeros in the columns where `kept` is false."""
        return replace(self, columns=np.where(kept, self.columns, -1))

    def reaching(self, least: float) -> Outcomes:
        return self if least <= 1 else super().reaching(least)

    def dense(self) -> Array:
        return self.sums(np.arange(len(self)), len(self))[0]

    def sums(self, index: Array, size: int, weights: Array | None = None) -> tuple[Array, Array]:
        index, weights = self._checked(index, size, weights)
        # The members that have no column are added up in a spare one, which saves the kernel a branch.
        spare = len(self.columns)
        place = np.full(self.kinds + 1, spare)
        place[self.columns] = np.arange(spare)
        sums, counts = np.zeros((size, spare + 1)), np.zeros(spare + 1)
        add_members(index, self.rows, weights, self.starts, self.members, place, sums, counts)
        return sums.take(place[self.columns], 1), counts[place[self.columns]]

    def known_sums(self, index: Array, size: int) -> tuple[Array, Array, Array]:
        sums = self.sums(index, size)[0]
        return np.bincount(index + 1, minlength=size + 1)[1:, None] + np.zeros_like(sums), sums, sums


@dataclass(frozen=True)
class Computed(Outcomes):
    """A function of the same rows of other tables. It is worked out for a block of rows at a time."""

    function: Callable[..., Array]
    sources: Sequence[Values]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.sources[0]), self[:0].dense().shape[1]

    def __len__(self) -> int:
        return len(self.sources[0])

    def __getitem__(self, rows: Array | slice) -> Self:
        return replace(self, sources=[source[rows] for source in self.sources])

    def dense(self) -> Array:
        return self.function(*(one.dense() if isinstance(one, Outcomes) else one for one in self.sources))


@dataclass(frozen=True)
class SideBySide(Outcomes):
    """The columns of several tables of the same rows."""

    parts: Sequence[Outcomes]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.parts[0]), sum(part.shape[1] for part in self.parts)

    def __getitem__(self, rows: Array | slice) -> Self:
        return replace(self, parts=[part[rows] for part in self.parts])

    def dense(self) -> Array:
        return np.hstack([part.dense() for part in self.parts])

    def sums(self, index: Array, size: int, weights: Array | None = None) -> tuple[Array, Array]:
        sums, squares = zip(*(part.sums(index, size, weights) for part in self.parts), strict=True)
        return np.hstack(sums), np.hstack(squares)
