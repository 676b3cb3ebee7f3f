"""The earlier fits whose ids a new fit carries on, and the source of ids for whatever is new in it."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from ..core.record import Record
from ..result.fit import Fit
from ..result.scorer import Scorer

TOPIC_PREFIX = "t"

Reserve = Callable[[str, int, int], range]
"""Given an id's prefix, a count and a floor: so many numbers above the floor, which no other fit will be given."""


class EarlierFit(NamedTuple):
    """A fit without its reviews."""

    record: Record
    scorer: Scorer


def next_numbers(prefix: str, count: int, floor: int) -> range:
    """A `Reserve` for fits that follow one another in a single line."""
    return range(floor + 1, floor + 1 + count)


@dataclass(frozen=True)
class Lineage:
    earlier: Sequence[EarlierFit] = ()
    """Closest first. A re-fit's first is the fit that it started from. An id means the same in all of them."""
    reserve: Reserve = next_numbers

    @classmethod
    def of(cls, previous: Fit | None) -> Self:
        return cls([EarlierFit(previous.record, previous.scorer)] if previous else [])


def id_numbers(prefix: str, ids: Iterable[str]) -> list[int]:
    """The numbers of those ids that are made of this prefix and a number, as t7 is."""
    return [int(found[1]) for one in ids if (found := re.fullmatch(rf"{prefix}([0-9]{{1,9}})", one))]
