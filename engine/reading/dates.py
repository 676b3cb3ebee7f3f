"""Dates in the usual spellings. A date stays in the time zone it was written in; Unix times are UTC."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

import polars as pl

from ..core.errors import InputError
from .cells import describe_rows, nulls, translate, without_placeholders
from .choices import DateOrder, ask
from .names import fold

_MONTH_NAMES = (
    "january januar janvier enero gennaio janeiro januari janner",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz maerz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei maj",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus augusti",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_MONTHS = {
    spelling: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for spelling in (name, name[:3], name[:4], name[:5])
    if spelling != "jui"
}
_TIME = r"(?i)[T\s,]+\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]\.?m\.?)?\s*(?:Z|UTC|GMT)?\s*(?:[+-]\d\d:?(?:\d\d)?)?"
_YEAR_FIRST = re.compile(r"(\d{4})\s?[-/.年년 ]\s?(\d\d?)(?:\s?[-/.月월 ]\s?(\d\d?)|月)?(?![\d/.-]*\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)(\2|,) ?(\d{4}|\d\d)(?![\d/.-]*\d)")
_DAY_ZERO = date(1899, 12, 30)
_UNIX_ZERO = 25569
EARLIEST = date(1970, 1, 3)
"""Programs write a missing date as the first day of 1970, give or take a time zone."""

Readings = tuple[date | None, date | None]
"""A cell read day first, and month first."""


def _date(year: str, month: str | int, day: str | int) -> date | None:
    full = int(year) + (0 if len(year) == 4 else 2000 if int(year) < 70 else 1900)
    try:
        return date(full, int(month), int(day)) if 1900 < full < 2200 else None
    except ValueError:
        return None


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
    months = [
        _MONTHS[word]
        for word in re.findall(r"[a-z]+", re.sub(r"\bago\b(?![ .-]+(de )?\d)", "", cell))
        if word in _MONTHS
    ]
    numbers = re.findall(r"\d+", cell)
    if not months or not 1 <= len(numbers) <= 2:
        return None
    if len(numbers) == 1:  # a month alone counts from its first day
        return _date(numbers[0], months[-1], 1) if len(numbers[0]) == 4 else None
    day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    return _date(year, months[-1], day) if len(year) in (2, 4) and len(day) <= 2 else None


@lru_cache(maxsize=65536)
def readings(cell: str) -> Readings:
    if len(cell) > 80:
        return None, None
    cell = fold(re.sub(_TIME, " ", cell)).strip().lstrip("'")
    if re.fullmatch(r"\d{5,19}([.,]\d+)?", cell):
        found = _from_number(cell.replace(",", "."))
    elif parts := _YEAR_FIRST.match(cell):
        found = _date(parts[1], parts[2], parts[3] or 1) if parts[3] or "." not in cell else None
    elif parts := _YEAR_LAST.match(re.sub(r"^[a-z]+[.,:]* ", "", cell)):
        first, mark, second, last_mark, year = parts.groups()
        day_first, month_first = _date(year, second, first), _date(year, first, second)
        if mark == ".":  # dots mean day first; below, a comma before the year means month first
            return day_first, None if day_first else month_first
        return None if last_mark == "," and month_first else day_first, month_first
    elif parts := re.fullmatch(r"(\d\d?)[-/](\d{4})", cell):
        found = _date(parts[2], parts[1], 1)
    else:
        found = _from_words(cell)
    return found, found


def _days(cells: pl.Series) -> pl.Series:
    """Drop the time of day, so that a column has few distinct cells."""
    return without_placeholders(cells).str.replace(_TIME, " ")


@dataclass(frozen=True)
class Dates:
    order: DateOrder | None = None
    """None where no cell depends on it."""
    notes: tuple[str, ...] = ()
    latest: date = date.max
    """The last day on which a review can have been written."""

    def is_possible(self, day: pl.Expr) -> pl.Expr:
        return day.is_between(EARLIEST, self.latest)

    def read(self, cells: pl.Series) -> pl.Series:
        """The dates as they are written, possible or not."""
        if not cells.count():
            return nulls(len(cells), pl.Date)
        days = _days(cells)
        both = {cell: readings(cell) for cell in days.drop_nulls().unique()}
        dates = {cell: (mdy or dmy) if self.order == "mdy" else (dmy or mdy) for cell, (dmy, mdy) in both.items()}
        return translate(days, dates, pl.Date)


def latest_possible() -> date:
    """The last day on which a review can have been written: it is already tomorrow somewhere."""
    return datetime.now(UTC).date() + timedelta(days=1)


def plan_dates(name: str, column: pl.DataFrame, order: DateOrder | None, usual: DateOrder | None) -> Dates:
    """Decide the order of day and month from the whole column. `usual` settles it only if the column cannot."""
    column = column.with_columns(day=_days(column["cell"])).drop_nulls()
    ambiguous = None
    proof: dict[DateOrder, str] = {}
    for cell in column["day"].unique(maintain_order=True):
        day_first, month_first = readings(cell)
        if not day_first and not month_first:
            continue
        if not day_first or not month_first:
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
    dates = Dates(order, latest=latest_possible())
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
    return replace(dates, notes=tuple(notes))
