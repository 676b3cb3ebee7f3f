"""Ratings in their many spellings, and the scale that they are on."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from ..core.errors import InputError
from .cells import describe_rows, translate, without_placeholders
from .choices import Choices, Scale, ask, show_scale
from .names import fold, words
from .wording import known_label, label_key, leaning, worded_scale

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
        return (
            Rating(full + half / 2, full + half + empty if empty and full + half + empty >= 5 else None)
            if cell
            else None
        )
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


@dataclass(frozen=True)
class Ratings:
    values: dict[str, float] = field(default_factory=dict)
    """What each cell is worth. A cell that is not here is no rating."""
    scale: Scale | None = None
    labels: dict[str, float] | None = None
    notes: list[str] = field(default_factory=list)

    def read(self, cells: pl.Series) -> pl.Series:
        return translate(cells, self.values, pl.Float64)


def _distinct(column: pl.DataFrame) -> dict[str, int]:
    counts = without_placeholders(column["cell"]).drop_nulls().value_counts().sort("cell")
    return {cell: count for cell, count in counts.rows() if label_key(cell) not in UNRATED}


def _where(column: pl.DataFrame, cells: list[str]) -> str:
    return describe_rows(column.filter(pl.col("cell").is_in(cells)))


def plan_ratings(name: str, column: pl.DataFrame, choices: Choices, usual: Choices, *, strict: bool = True) -> Ratings:
    """Read a whole column of overall ratings.

    `usual.scale` is the dataset's scale. If `strict`, ratings that fit inside it but look like another scale are
    asked about.
    """
    counts = _distinct(column)
    if not counts:
        return Ratings()
    parsed = {cell: rating for cell in counts if (rating := parse_rating(cell))}
    unread = [cell for cell in counts if cell not in parsed]
    if ends := _named_ends(name, counts, parsed, choices, usual):
        labels = ends[0]
        choices = choices.model_copy(update={"scale": ends[1]})
        parsed |= {cell: Rating(value) for cell, value in labels.items()}
        unread = [cell for cell in unread if cell not in labels]
    if sum(counts[cell] for cell in unread) * 2 > sum(counts.values()):
        return _worded(name, column, list(counts), choices, usual)
    tops = sorted({rating.out_of for rating in parsed.values() if rating.out_of})
    if len(tops) > 1 and not choices.scale:
        question = (
            f"{name!r} mixes ratings out of {tops[0]:g} and out of {tops[-1]:g}. Which scale should all be put on?"
        )
        raise ask("scale", question, [f"0-{top:g}" for top in tops])
    values = {
        cell: value * choices.scale[1] / out_of if len(tops) > 1 and out_of and choices.scale else value
        for cell, (value, out_of) in parsed.items()
    }
    real = {cell: value for cell, value in values.items() if value not in MISSING_CODES}
    if any(value < 0 or 50 < value < 99 for value in real.values()):  # on such a scale, -1 and 99 are ratings
        real = {cell: value for cell, value in values.items() if value in (-1, 99) or cell in real}
    scale = choices.scale or _find_scale(name, column, real, counts, tops[0] if tops else None, usual.scale, strict)
    if scale is None:
        return Ratings()
    outside = [cell for cell, value in values.items() if not scale[0] <= value <= scale[1]]
    if wrong := [cell for cell in outside if values[cell] not in (0, *MISSING_CODES)]:
        raise InputError(
            f"In {name!r}, {_where(column, wrong)}, outside the scale {show_scale(scale)}. "
            "Correct the file or change the rating scale."
        )
    notes = [
        f"Ratings in {name!r} that {why} were left empty: {_where(column, cells)}."
        for cells, why in ((unread, "could not be read"), (outside, "are codes for no answer"))
        if cells
    ]
    inside = {cell: value for cell, value in values.items() if scale[0] <= value <= scale[1]}
    return Ratings(inside, scale, ends[0] if ends else None, notes)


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


def _named_ends(
    name: str, counts: dict[str, int], parsed: dict[str, Rating], choices: Choices, usual: Choices
) -> tuple[dict[str, float], Scale] | None:
    """As `labelled_ends`. Two common words that are not known, beside numbers that leave room for both, are asked."""
    scale = choices.scale or usual.scale
    words = [cell for cell in counts if cell not in parsed]
    given = [label_key(label) for label in _listed(choices.labels or usual.labels or [])]
    sides = dict(zip(given, (-1, 1), strict=True)) if len(given) == 2 else {}
    if not words:
        return None
    if ends := labelled_ends(counts, scale, lambda cell: sides.get(label_key(cell))) or labelled_ends(counts, scale):
        return ends
    are_common = len(words) == 2 and 10 * sum(counts[cell] for cell in words) > sum(counts.values())
    if are_common and labelled_ends(counts, scale, dict(zip(words, (-1, 1), strict=True)).get):
        raise ask("labels", f"{name!r} has words for the ends of its scale. Which is worst, and which best?", words)
    return None


def _listed(labels: list[str]) -> list[str]:
    return labels[0].split(",") if len(labels) == 1 else labels


def _find_scale(
    name: str,
    column: pl.DataFrame,
    values: dict[str, float],
    counts: dict[str, int],
    top: float | None,
    usual: Scale | None,
    strict: bool,
) -> Scale | None:
    if not values:
        return None
    seen = set(values.values())
    low, high = min(seen), max(seen)
    total = sum(counts[cell] for cell in values)
    plausible = _plausible_scales(seen, top, total, bool(words(name) & {"nps", "recommend", "promoter"}))
    if usual:
        fits = min(seen - {0} or {usual[0]}) >= usual[0] and high <= usual[1] and top in (None, usual[1])
        if not fits:
            cells = [cell for cell, value in values.items() if value and not usual[0] <= value <= usual[1]]
            raise InputError(
                f"This dataset's ratings are on the scale {show_scale(usual)}, but in {name!r} "
                f"{_where(column, cells or list(values))}. Convert the ratings, or add the file to a new dataset."
            )
        if low == 0 and usual == (1, 10):
            raise ask("scale", f"{name!r} has zeros. On this dataset's scale they mean no rating. Do they?", ["1-10"])
        if not strict or high > usual[1] / 2 or any(scale[1] == usual[1] for scale in plausible):
            return usual
        question = (
            f"This dataset's ratings are on the scale {show_scale(usual)}, but none in {name!r} is above {high:g}. "
            "If the file is on another scale, add it to a new dataset. Is it on the same scale?"
        )
        raise ask("scale", question, [show_scale(usual)])
    for limit in (5, 10):
        above = [cell for cell, value in values.items() if value > limit]
        strays = sum(counts[cell] for cell in above)
        if above and not top and strays <= max(total * 0.02, total >= 8):
            question = (
                f"Nearly all of {name!r} is at most {limit}, but {_where(column, above)}. "
                "Correct the file, or name its scale."
            )
            raise ask("scale", question, [show_scale(scale) for scale in plausible])
    if len(plausible) > 1:
        zero = " On a scale from 1, a 0 means no rating." if low == 0 else ""
        question = f"{name!r} runs from {low:g} to {high:g}. Which scale is it on?{zero}"
        raise ask("scale", question, [show_scale(scale) for scale in plausible])
    return plausible[0]


def _plausible_scales(seen: set[float], top: float | None, total: int, promoter: bool) -> list[Scale]:
    low, high = min(seen), max(seen)
    if top:
        return [(0 if low < 1 or top > 10 else 1, top)]
    if low < 0:
        return [(-max(-low, high), max(-low, high))]
    if high <= 1 and low < 1:
        return [(0, 1)]
    if promoter and 5 < high <= 10:
        return [(0, 10)]
    if high <= 5:
        if low == 0:
            return [(0, 4)] if high == 4 and total >= 30 else [(1, 5), (0, 5)]
        return [(0.5 if low == 0.5 else 0 if low < 1 else 1, 5)]
    if high <= 10:
        ten = (0 if low < 1 else 1, 10)
        if high > 7 or any(value % 1 for value in seen):
            return [ten]
        return [(ten[0], high)] if total >= 100 else [(ten[0], high), ten]
    if low >= 10 and high <= 50 and all(value % 5 == 0 for value in seen):
        return [(10, 50)]
    if high <= 20:
        return [(0, 20), (0, 100)]
    return [(0, 100)] if high <= 100 else [(low, high), (0, high)]


def _worded(name: str, column: pl.DataFrame, cells: list[str], choices: Choices, usual: Choices) -> Ratings:
    keys = {label_key(cell) for cell in cells}
    given = choices.labels or (usual.labels if keys <= set(map(label_key, usual.labels or [])) else None)
    if given:
        given = _listed(given)
        order = {label_key(label): step for step, label in enumerate(given, 1)}
        steps, count = {cell: float(order[label_key(cell)]) for cell in cells if label_key(cell) in order}, len(given)
        if count < 2 or not steps:
            raise InputError(
                f"The labels do not describe {name!r}: {_where(column, cells)}. List its words, worst first."
            )
    elif len(keys) > MAX_LABELS or not any(character.isalpha() or ord(character) > 255 for character in cells[0]):
        raise InputError(
            f"{name!r} does not hold ratings: {_where(column, cells)}. Name another rating column, or none."
        )
    elif known := worded_scale(cells):
        steps, count = known
    else:
        spellings = sorted({label_key(cell): cell for cell in cells}.values())
        raise ask(
            "labels", f"{name!r} is a worded scale. What is the order of its words, from worst to best?", spellings
        )
    low, high = choices.scale or (1.0, float(count))
    values = {cell: low + (step - 1) * (high - low) / (count - 1) for cell, step in steps.items()}
    left = [cell for cell in cells if cell not in values]
    notes = (
        [f"Ratings in {name!r} that are not among the labels were left empty: {_where(column, left)}."] if left else []
    )
    return Ratings(values, (low, high), dict(sorted(values.items(), key=lambda pair: pair[1])), notes)


def plan_subratings(column: pl.DataFrame, scale: Scale | None) -> Ratings:
    """Read a column of sub-ratings. Blanks and codes for no answer, such as -1, are missing values."""
    cells = list(_distinct(column))
    values = {cell: rating.value for cell in cells if (rating := parse_rating(cell))}
    if not values and (known := worded_scale([cell for cell in cells if known_label(cell)])):
        return Ratings(known[0])
    if len(values) < len(cells) and (ends := labelled_ends(cells)):
        values |= ends[0]
    low, high = scale or (1, 10)
    return Ratings(
        {cell: v for cell, v in values.items() if (v > 0 or v >= low) and (v <= high or v not in MISSING_CODES)}
    )
