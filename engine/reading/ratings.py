"""Ratings in their many spellings, such as "4/5", "★★★★☆" and "four stars"."""

import re
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import NamedTuple

from .choices import Scale
from .names import fold
from .wording import label_key, leaning

MISSING_CODES = (-1, -9, -99, -999, 99, 999)
MAX_LABELS = 11

_NUMBER = r"\d{1,6}(?:[.,]\d+)?(?:e[+-]0\d)?"
_RATING = re.compile(
    rf"(?:(?:rated|rating|score|note|bewertet mit|noté|(?:ui.bubble.rating )?bubble)[\s:_]*|[★⭐'+]\s*)?"
    rf"(-?{_NUMBER}|\.\d+)"
    rf"(?:\s*(?:stars?\s*)?(?:/|out of|of|von|sur|de|su|van|av|z|из)\s*({_NUMBER})|\s*(%))?"
    r"(?:\s*[★⭐*星分点점]|[\s:=(–-]+(?!night|day|week|month|year|hour|min|people|person|guest|review|vote)[^\W\d]\D*)?"
)
_LABELLED = re.compile(r"(?P<before>[^\W\d]\D*?)[ :=–-]*(?P<last>\d\d?)|(?P<first>\d\d?)[.)]? ?(?P<after>[^\W\d]\D*)")
_TOP_ABOVE = {2: 5, 3: 5, 4: 5, 6: 7, 8: 10, 9: 10}
"""Where the ends of a scale are words, its top by the highest number that it has."""
_NUMBER_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
UNRATED = frozenset(
    {"no rating", "not rated", "unrated", "not applicable", "no answer", "don't know", "not sure", "no opinion"}
    | {"prefer not to say", "star rating unspecified", "unknown", "k a"}
)


class Rating(NamedTuple):
    value: float
    out_of: float | None = None


@lru_cache(maxsize=65536)
def parse_rating(cell: str) -> Rating | None:
    """A rating written with a number or with stars."""
    if len(cell) > 60:
        return None
    cell = " ".join(fold(cell).replace("\ufe0f", "").replace("−", "-").split())
    cell = re.sub(r"(?<=\d) ?1⁄2| 1/2", ".5", cell)
    if stars := re.fullmatch(r"([★⭐🌟*●]*)(1⁄2|⯪)?([☆✩○]*)", cell.replace(" ", "")):
        full, half, empty = len(stars[1]), bool(stars[2]), len(stars[3])
        drawn = full + half + empty
        return Rating(full + half / 2, drawn if empty and drawn >= 5 else None) if cell else None
    if (word := re.sub(r"[ _]stars?$", "", cell)) in _NUMBER_WORDS:
        return Rating(_NUMBER_WORDS.index(word))
    if trailing := re.fullmatch(r"[^\d(]+\((\d\d?)\)", cell):
        return Rating(float(trailing[1]))
    if not (parts := _RATING.fullmatch(cell)):
        labelled = _LABELLED.fullmatch(cell)
        if not labelled or leaning(labelled["before"] or labelled["after"]) is None:
            return None
        return Rating(float(labelled["last"] or labelled["first"]))
    out_of = 100.0 if parts[3] else float(parts[2].replace(",", ".")) if parts[2] else None
    return Rating(float(parts[1].replace(",", ".")), out_of or None)


def labelled_ends(
    cells: Collection[str], scale: Scale | None = None, side: Callable[[str], int | None] = leaning
) -> tuple[dict[str, float], Scale] | None:
    """What the words of a scale such as "Poor", 2, 3, 4, "Excellent" are worth, and that scale. None for any other."""
    numbers = {rating.value for cell in cells if (rating := parse_rating(cell))} - set(MISSING_CODES)
    if not numbers or len(cells) > 3 * MAX_LABELS or not (scale or max(numbers) in _TOP_ABOVE):
        return None
    top = _TOP_ABOVE.get(int(max(numbers)), 0)
    sides = {cell: found for cell in cells if not parse_rating(cell) and (found := side(cell)) is not None}
    from_zero = min(numbers) == 1 or (top == 10 and any("likely" in label_key(cell) for cell in sides))
    low, high = scale or (0 if from_zero else 1, top)
    values = {cell: low + (high - low) * (found + 1) / 2 for cell, found in sides.items()}
    one_word_each = len(set(map(label_key, sides))) == len(set(sides.values()))
    if not any(sides.values()) or not one_word_each or numbers & set(values.values()):
        return None
    return dict(sorted(values.items(), key=lambda pair: pair[1])), (low, high)
