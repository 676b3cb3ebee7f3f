"""Read a whole column of ratings: find its scale, and what each cell is worth on it."""

from dataclasses import dataclass, field

import polars as pl

from ..core.errors import InputError
from .cells import describe_rows, translate, without_placeholders
from .choices import Choices, Scale, ask, show_scale
from .names import words
from .ratings import MAX_LABELS, MISSING_CODES, UNRATED, Rating, labelled_ends, parse_rating
from .wording import known_label, label_key, worded_scale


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


def _named_ends(
    name: str, counts: dict[str, int], parsed: dict[str, Rating], choices: Choices, usual: Choices
) -> tuple[dict[str, float], Scale] | None:
    """As `labelled_ends`. If two common but unknown words could be the ends, ask which is which."""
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
