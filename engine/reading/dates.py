"""Dates in the usual spellings. A date stays in the time zone it was written in; Unix times are UTC."""

import re
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

import polars as pl

from ..core.errors import InputError
from .cells import describe_rows, nulls, translate, without_placeholders
from .choices import NONE, Choices, DateOrder, ask
from .date_words import EstimatedDate, month_number, relative_reader
from .names import fold
from .precision import ESTIMATED

_TIME = r"(?i)[T\s,]+\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]\.?m\.?)?\s*(?:Z|UTC|GMT)?\s*(?:[+-]\d\d:?(?:\d\d)?)?"
_PLAIN_DAY = r"\A20[0-9]{2}-[0-9]{2}-[0-9]{2}\z"
_YEAR_FIRST = re.compile(r"(\d{4})\s?[-/.年년 ]\s?(\d\d?)(?:\s?[-/.月월 ]\s?(\d\d?)|[月월])?(?![\d/.-]*\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)(\2|,) ?(\d{4}|\d\d)(?![\d/.-]*\d)")
_MONTH_AND_YEAR = re.compile(r"[^\W\d]+\.?(?:[-/]| ?['’])\d\d")
"""Excel's Mar-25. With a space, or with the number first, that would be a day with no year."""
_BESIDE_A_NUMBER = re.compile(
    r"(?<=\d)(?:st|nd|rd|th|er|o)?\b\W*(?:(?:de|of) )?([^\W\d]+)|([^\W\d]+)(?=\W*(?:del? )?\d)"
)
"""Only such a word can be the month, since many a short word is a month in some language."""
_NO_MONTH = r"\bago\b(?![ .-]+(de )?\d)|\bout of\b"
"""English words that are months in Portuguese."""
_MOST_RELATIVE = 500
"""At most this many distinct cells are tried as relative dates. A language has about a hundred."""
_DAY_ZERO = date(1899, 12, 30)
_UNIX_ZERO = 25569
EARLIEST = date(1970, 1, 3)
"""Programs write a missing date as the first day of 1970, give or take a time zone."""

Readings = tuple[date | None, date | None]
"""A cell read day first, and month first."""


class Month(date):
    """The first day of a month, for a cell that names no day."""


def _date(year: str, month: str | int, day: str | int | None = None) -> date | None:
    full = int(year) + (0 if len(year) == 4 else 2000 if int(year) < 70 else 1900)
    try:
        found = Month(full, int(month), 1) if day is None else date(full, int(month), int(day))
    except ValueError:
        return None
    return found if 1900 < full < 2200 else None


def _from_number(cell: str) -> date | None:
    if len(cell) in (8, 14) and cell.isdigit():
        return _date(cell[:4], cell[4:6], cell[6:8])
    days = float(cell)
    if days > 1e8:
        while days > 1e10:  # milli-, micro- or nanoseconds
            days /= 1000
        days = days // 86400 + _UNIX_ZERO
    return _DAY_ZERO + timedelta(int(days)) if _UNIX_ZERO < days < 73000 else None


def _from_words(cell: str) -> date | None:
    numbers = re.findall(r"\d+", cell)
    if len(numbers) == 1 and (len(numbers[0]) == 4 or _MONTH_AND_YEAR.fullmatch(cell)):
        day, year = None, numbers[0]
    elif len(numbers) == 2:
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    else:
        return None
    if len(year) not in (2, 4) or len(day or "") > 2 or re.search(_NO_MONTH, cell):
        return None
    if len(cell.split()) > 4 and not (len(year) == 4 and year.startswith(("19", "20"))):
        return None  # A sentence with two numbers in it.
    words = (after or before for after, before in _BESIDE_A_NUMBER.findall(cell))
    months = (month_number(word) for word in reversed(list(words)) if len(word) > 2)
    month = next(filter(None, months), None)
    return _date(year, month, day) if month else None


@lru_cache(maxsize=65536)
def readings(cell: str) -> Readings:
    if len(cell) > 80:
        return None, None
    cell = fold(re.sub(_TIME, " ", cell)).strip().lstrip("'")
    if re.fullmatch(r"\d{5,19}([.,]\d+)?", cell):
        found = _from_number(cell.replace(",", "."))
    elif parts := _YEAR_FIRST.match(cell):
        found = _date(parts[1], parts[2], parts[3]) if parts[3] or "." not in cell else None
    elif parts := _YEAR_LAST.match(re.sub(r"^[a-z]+[.,:]* ", "", cell)):
        first, mark, second, last_mark, year = parts.groups()
        day_first, month_first = _date(year, second, first), _date(year, first, second)
        if mark == ".":  # Dots mean day first, and a comma before the year means month first.
            return day_first, None if day_first else month_first
        return None if last_mark == "," and month_first else day_first, month_first
    elif parts := re.fullmatch(r"(\d\d?)[-/](\d{4})", cell):
        found = _date(parts[2], parts[1])
    else:
        found = _from_words(cell)
    return found, found


def _days(cells: pl.Series) -> pl.Series:
    """Drop the time of day, so that a column has few distinct cells."""
    days = without_placeholders(cells)
    return days.str.replace(_TIME, " ") if days.str.contains(":", literal=True).any() else days


@dataclass(frozen=True)
class Dates:
    order: DateOrder | None = None
    """None where no cell depends on it."""
    notes: tuple[str, ...] = ()
    latest: date = date.max
    """The last day on which a review can have been written."""
    estimates: dict[str, EstimatedDate] = field(default_factory=dict)
    """What each relative date, such as "3 months ago", comes to."""
    are_exact: bool = True
    """Whether every date was given to the day."""

    def is_possible(self, day: pl.Expr) -> pl.Expr:
        return day.is_between(EARLIEST, self.latest)

    def read(self, cells: pl.Series) -> pl.Series:
        """The dates as they are written, possible or not."""
        if not cells.count():
            return nulls(len(cells), pl.Date)
        if cells.str.contains(_PLAIN_DAY).all():
            return cells.str.to_date("%Y-%m-%d", strict=False)
        days = _days(cells)
        both = {cell: readings(cell) for cell in days.drop_nulls().unique()}
        dates = {cell: (mdy or dmy) if self.order == "mdy" else (dmy or mdy) for cell, (dmy, mdy) in both.items()}
        return translate(days, dates | {cell: found.start for cell, found in self.estimates.items()}, pl.Date)

    def read_precisions(self, cells: pl.Series) -> pl.Series:
        """The cells of the `PRECISION` column."""
        days = _days(cells)
        months = {cell: "month" for cell in days.drop_nulls().unique() if isinstance(readings(cell)[0], Month)}
        estimated = {cell: ESTIMATED + found.period for cell, found in self.estimates.items()}
        return translate(days, months | estimated, pl.String)


def latest_possible() -> date:
    """The last day on which a review can have been written: it is already tomorrow somewhere."""
    return datetime.now(UTC).date() + timedelta(days=1)


def _estimates(
    name: str, days: pl.Series, unread: list[str], choices: Choices
) -> tuple[dict[str, EstimatedDate], list[str]]:
    """The relative dates among the `unread` cells, and notes. If they are most of `days`, their day must be given."""
    worded = [cell for cell in unread if len(cell) <= 60 and re.search(r"[^\W\d]", cell)][:_MOST_RELATIVE]
    if not worded or choices.as_of == NONE:
        return {}, []
    as_of = choices.as_of if isinstance(choices.as_of, date) else None
    if as_of and not EARLIEST <= as_of <= latest_possible():
        raise InputError(f"The file cannot have been exported on {as_of}. Give the day of the export as --as-of.")
    read = relative_reader(as_of or date.today())
    found = {cell: estimate for cell in worded if (estimate := read(cell))}
    if not found:
        return {}, []
    said = f"{name!r} has dates such as {next(iter(found))!r}"
    if as_of:
        return found, [f"{said}. They were counted back from {as_of}, and are only as exact as their words."]
    if 2 * days.is_in(list(found)).sum() >= len(days):
        raise ask("as_of", f"{said}. On which day was the file exported?", [str(date.today()), NONE])
    return {}, [f"{said}. To read them, give the day of the export with --as-of (as_of in the API)."]


def plan_dates(name: str, column: pl.DataFrame, choices: Choices, usual: DateOrder | None) -> Dates:
    """Decide the order of day and month from the whole column. `usual` settles it only if the column cannot."""
    column = column.with_columns(day=_days(column["cell"])).drop_nulls()
    order, ambiguous, has_months = choices.date_order, None, False
    unread = []
    proof: dict[DateOrder, str] = {}
    for cell in column["day"].unique(maintain_order=True):
        day_first, month_first = readings(cell)
        has_months |= isinstance(day_first, Month)
        if not day_first and not month_first:
            unread.append(cell)
        elif not day_first or not month_first:
            proof.setdefault("dmy" if day_first else "mdy", cell.strip())
        elif day_first != month_first:
            ambiguous = ambiguous or cell.strip()
    if order and proof and order not in proof:
        raise InputError(
            f"{name!r} has {proof.popitem()[1]!r}, which is not in the order {order}. Change the date order."
        )
    if ambiguous and not order:
        order = next(iter(proof)) if len(proof) == 1 else None if proof else usual
        if not order:
            mixed = f" It has both {proof['dmy']!r} and {proof['mdy']!r}." if proof else ""
            raise ask("date_order", f"Is {ambiguous!r} in {name!r} day first or month first?{mixed}", ["dmy", "mdy"])
    estimates, said = _estimates(name, column["day"], unread, choices)
    dates = Dates(order, latest=latest_possible(), estimates=estimates, are_exact=not (estimates or has_months))
    days = column["day"].unique()
    column = column.join(pl.DataFrame({"day": days, "date": dates.read(days)}), on="day", maintain_order="left")
    emptied = {
        "could not be read": column.filter(pl.col("date").is_null()),
        f"are in the future or before {EARLIEST}": column.filter(~dates.is_possible(pl.col("date"))),
    }
    notes = (
        f"Dates in {name!r} that {reason} were left empty: {describe_rows(rows)}."
        for reason, rows in emptied.items()
        if rows.height
    )
    return replace(dates, notes=(*notes, *said))
