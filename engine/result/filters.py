"""Which reviews a report covers, as a value that lives in a URL."""

import calendar
import datetime
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np
import polars as pl
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ..core.arrays import Array
from ..core.errors import InputError
from ..reading.countries import country_names, read_countries
from ..reading.items import GIVEN_ITEM, given_items, once_labelled
from ..reading.states import STATE_NAMES, read_states
from ..reading.table import EXTRA, OWN_SOURCE, SOURCE
from ..text.languages import LANGUAGE_NAMES
from .about import USUAL_STRICTNESS, Strictness, checked_question, is_about
from .fit import Fit
from .selection import select

BOUNDS = {"from": "date_from", "to": "date_to", "rating_min": "rating_min", "rating_max": "rating_max"}
BOUNDS |= {"about": "about", "strictness": "strictness"}
"""The field behind each query parameter that takes one value."""
LISTS = ("state", "country", "item", "author", "language", "source")
"""The columns of every fit's reviews that take several values."""
PREPOSITIONS = {"author": "by ", "language": "in ", "source": "from "}
FILE_ENDING = r"(?i)(\.(csv|tsv|txt|xlsx?|jsonl?|ndjson|parquet|gz|zip))+$"

Values = Annotated[tuple[str, ...], BeforeValidator(lambda given: (given,) if isinstance(given, str) else given)]


class Filters(BaseModel):
    """A review must pass every condition that is given. Bounds are inclusive, and a list means any of its values.

    A state, a country or a language may be given by code or name, and any value in another letter case.
    """

    model_config = ConfigDict(
        extra="forbid", frozen=True, json_schema_extra={"examples": [{"state": ["CA"], "date_from": "2024-01-01"}]}
    )

    date_from: datetime.date | None = None
    date_to: datetime.date | None = None
    state: Values = ()
    country: Values = Field((), description="ISO 3166-1 codes, such as IT.")
    item: Values = ()
    author: Values = ()
    language: Values = Field((), description="As detected in each review's text: ISO 639-1 codes, such as de.")
    source: Values = Field((), description="The names of the files or feeds that the reviews came from.")
    rating_min: FiniteFloat | None = None
    rating_max: FiniteFloat | None = None
    extra: dict[str, Values] = Field({}, description="Values by the name of one of the file's own columns.")
    about: str | None = Field(None, description="What the reviews are about, by meaning, as in `pets`.")
    strictness: Strictness | None = None

    @field_validator("about")
    @classmethod
    def _as_question(cls, about: str | None) -> str | None:
        return None if about is None else checked_question(about)

    @field_validator("strictness")
    @classmethod
    def _only_with_a_question(cls, strictness: int | None, others: ValidationInfo) -> int | None:
        return strictness if others.data.get("about") and strictness != USUAL_STRICTNESS else None

    @field_validator("state")
    @classmethod
    def _as_codes(cls, states: tuple[str, ...]) -> tuple[str, ...]:
        if all(state in STATE_NAMES for state in states):
            return states
        return tuple(code or state for state, code in zip(states, read_states(pl.Series(states)), strict=True))

    @field_validator("country")
    @classmethod
    def _as_country_codes(cls, countries: tuple[str, ...]) -> tuple[str, ...]:
        codes = read_countries(pl.Series(countries, dtype=pl.String))
        return tuple(code or country for country, code in zip(countries, codes, strict=True))

    @field_validator("language")
    @classmethod
    def _as_language_codes(cls, languages: tuple[str, ...]) -> tuple[str, ...]:
        codes = {spelling.lower(): code for code, name in LANGUAGE_NAMES.items() for spelling in (code, name)}
        return tuple(codes.get(language.strip().lower(), language) for language in languages)

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.date_from and self.date_to and self.date_from > self.date_to:
            raise InputError(f"The period starts on {self.date_from}, after its end on {self.date_to}. Swap the dates.")
        if self.rating_min is not None and self.rating_max is not None and self.rating_min > self.rating_max:
            raise InputError(f"The lowest rating, {self.rating_min:g}, is above the highest. Swap the two.")
        return self

    def __bool__(self) -> bool:
        return bool(self.to_query())

    def __hash__(self) -> int:
        return hash(frozenset(self.to_query()))

    @classmethod
    def from_query(cls, pairs: Iterable[tuple[str, str]], prefix: str = "") -> Self:
        """Read the parameters that start with `prefix`. A blank one is refused, lest it answer for all reviews."""
        fields: dict[str, Any] = {"extra": {}}
        for name, value in pairs:
            key = name.removeprefix(prefix)
            if not name.startswith(prefix) or not is_filter(key):
                continue
            if not value:
                raise InputError(f"The filter {name[:80]!r} has no value. Give it one, or leave it out.")
            if key in BOUNDS:
                fields[BOUNDS[key]] = _whole_month(key, value)
            elif key in LISTS:
                fields.setdefault(key, []).append(value)
            else:
                fields["extra"].setdefault(key.removeprefix(EXTRA), []).append(value)
        try:
            return cls(**fields)
        except ValidationError as error:
            problem = error.errors()[0]
            wanted = "a date such as 2024-03-31" if str(problem["loc"][0]).startswith("date") else "a number"
            wanted = "a strictness from 1 to 5" if problem["loc"][0] == "strictness" else wanted
            raise InputError(f"The filter cannot use {problem['input']!r}. Give {wanted}.") from error

    @classmethod
    def from_form(cls, pairs: Iterable[tuple[str, str]], prefix: str = "") -> Self:
        """As `from_query`, for a page's form, which sends a blank for each field that was left alone."""
        return cls.from_query([(name, value) for name, value in pairs if value], prefix)

    def to_query(self, prefix: str = "") -> list[tuple[str, str]]:
        bounds = [(key, getattr(self, field)) for key, field in BOUNDS.items()]
        given = ((key, value) for key, value in bounds if value is not None)
        pairs = [(key, value if isinstance(value, str) else str(value).removesuffix(".0")) for key, value in given]
        pairs += [(column, value) for column, values in self._lists().items() for value in values]
        return [(prefix + key, value) for key, value in pairs]

    def narrow(self, column: str, value: str) -> Self:
        """This filter with one value of a column, such as `state` or `extra:NAME`."""
        return self.from_query([*(pair for pair in self.to_query() if pair[0] != column), (column, value)])

    def without_question(self) -> Self:
        return self.model_copy(update={"about": None, "strictness": None})

    def describe(self) -> str:
        """In plain words, such as "Ohio or Texas, from 2024-01-01"."""
        parts = [
            (f"{column_label(column)} " if column.startswith(EXTRA) else PREPOSITIONS.get(column, ""))
            + " or ".join(value_name(column, value) for value in values)
            for column, values in self._lists().items()
        ]
        low, high = (None if bound is None else f"{bound:g}" for bound in (self.rating_min, self.rating_max))
        parts += [_span("", self.date_from, self.date_to), _span("rated ", low, high)]
        parts += [f"about “{self.about}”" if self.about else ""]
        return ", ".join(filter(None, parts))

    def mask(self, table: pl.DataFrame, fit: Fit | None = None) -> Array:
        """(reviews,) bool. A review that lacks a value fails any condition on it. `about` needs a fit to read with."""
        tests = []
        for column, values in self._lists().items():
            if column not in table.columns:
                known = ", ".join(column_label(name) for name in table.columns if name.startswith(EXTRA))
                raise InputError(f"The reviews have no column {column_label(column)!r}. They have: {known or 'none'}.")
            tests.append(_matching(table, column, values))
        for column, low, high in (("date", self.date_from, self.date_to), ("rating", self.rating_min, self.rating_max)):
            if low is not None:
                tests.append(table[column] >= low)
            if high is not None:
                tests.append(table[column] <= high)
        passed = np.ones(table.height, bool)
        for test in tests:
            passed &= test.fill_null(False).to_numpy()
        if self.about:
            if fit is None:
                raise InputError("The filter about cannot be used here. Leave it out.")
            passed &= is_about(fit, table, self.about, self.strictness or USUAL_STRICTNESS)
        return passed

    def apply(self, fit: Fit) -> Fit:
        if self.date_from or self.date_to:
            fit = replace(fit, period_is_chosen=True)
        return select(fit, self.mask(fit.every_review, fit)) if self else fit

    def _lists(self) -> dict[str, tuple[str, ...]]:
        lists = {column: getattr(self, column) for column in LISTS}
        lists |= {EXTRA + name: kept for name, kept in self.extra.items()}
        return {column: values for column, values in lists.items() if values}


NO_FILTERS = Filters()


def side_masks(
    table: pl.DataFrame, segment: Filters, other: Filters | None, fit: Fit | None = None
) -> tuple[Array, Array]:
    """The two sides of a comparison. With no `other`, the second is the rest."""
    inside = segment.mask(table, fit)
    return inside, other.mask(table, fit) if other else ~inside


def is_filter(parameter: str) -> bool:
    return parameter in (*BOUNDS, *LISTS) or parameter.startswith(EXTRA)


def column_label(column: str) -> str:
    return column.removeprefix(EXTRA)


def value_name(column: str, value: str) -> str:
    """A state, a country or a language by its name, and any other value as it is."""
    names = (
        country_names() if column == "country" else {"state": STATE_NAMES, "language": LANGUAGE_NAMES}.get(column, {})
    )
    return names.get(value, value)


def _matching(table: pl.DataFrame, column: str, values: tuple[str, ...]) -> pl.Series:
    """The reviews with any of these values. A value that no review has as it is typed matches in any letter case.

    The name that several items share matches them all. A source also matches without its file's ending, and in a
    column of the file's own that names the site.
    """
    cells = [table[column], given_items(table)] if column == "item" and GIVEN_ITEM in table.columns else [table[column]]
    if column == SOURCE:
        cells.append(table[SOURCE].str.replace(FILE_ENDING, ""))
        cells += [own for own in table if OWN_SOURCE.fullmatch(own.name)]
    found, missing = pl.repeat(False, table.height, eager=True), set(values)
    for each in cells:
        exact = each.is_in(values).fill_null(False)
        found, missing = found | exact, missing - set(each.filter(exact).unique())
    if not missing:
        return found
    lowered = pl.Series(sorted(missing)).str.strip_chars().str.to_lowercase().implode()
    for each in cells:
        found |= each.str.to_lowercase().is_in(lowered).fill_null(False)
    for label in missing if column == "item" else ():
        found |= once_labelled(table, label)
    return found


def _whole_month(key: str, value: str) -> str:
    """A month such as 2024-03 becomes its first day for `from` and its last for `to`."""
    month = re.fullmatch(r"([0-9]{4})-(0[1-9]|1[0-2])", value)
    if not month or key not in ("from", "to"):
        return value
    return f"{value}-{1 if key == 'from' else calendar.monthrange(int(month[1]), int(month[2]))[1]:02}"


def _span(label: str, low: object, high: object) -> str:
    if low and high:
        return f"{label}{low}" if low == high else f"{label}{low} to {high}"
    return f"{label}from {low}" if low else f"{label}up to {high}" if high else ""
