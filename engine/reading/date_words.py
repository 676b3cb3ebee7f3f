"""Month names and relative dates, as dateparser knows them. It is slow to load, so it is imported when first needed."""

import re
from collections.abc import Callable, Iterator
from datetime import date, datetime, time, timedelta
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from .names import fold

LANGUAGES = (
    "en", "de", "fr", "es", "it", "pt", "nl", "sv", "da", "nb", "fi", "pl", "cs", "hu", "ro", "el", "ru", "uk", "tr",
    "ar", "he", "id", "vi", "th", "ja", "zh", "zh-Hant", "ko",
)  # fmt: skip
"""Where two languages spell different months alike, the earlier one wins."""
_MONTHS = (
    "january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november",
    "december",
)  # fmt: skip
_ENGLISH = {name: number for number, month in enumerate(_MONTHS, 1) for name in (month, month[:3])}
_AGO = re.compile(
    fold(
        r"\b(?:ago|vor|il y a|hace|fa|há|atrás|geleden|sedan|siden|sitten|temu|před|acum|πριν|назад|тому|önce|قبل|منذ"
        r"|לפני|lalu|trước)\b|ที่แล้ว|前$|전$"
    )
)
_MOST_WORDS = 8


class EstimatedDate(NamedTuple):
    start: date
    """The first day of the `period`."""
    period: str


def month_number(word: str) -> int | None:
    """Of a folded word. English is answered without loading the library."""
    return _ENGLISH.get(word) or _month_numbers().get(word)


@cache
def _month_numbers() -> dict[str, int]:
    """By each month's folded names and abbreviations."""
    numbers: dict[str, int] = {}
    for language in LANGUAGES:
        words = import_module(f"dateparser.data.date_translation_data.{language}").info
        for spellings in (words, *words.get("locale_specific", {}).values()):
            for number, month in enumerate(_MONTHS, 1):
                for name in spellings.get(month, []):
                    numbers.setdefault(fold(name), number)
    return {name: number for name, number in numbers.items() if len(name) >= 3 and name.isalpha()}


def looks_relative(cell: str) -> bool:
    """A quick test, which keeps other columns' cells from the library."""
    return len(cell) <= 60 and len(cell.split()) <= _MOST_WORDS and bool(_AGO.search(fold(cell)))


def _phrases(cell: str) -> Iterator[str]:
    """The cell, its parts as in "Edited 2 weeks ago on Google", and the cell with a 1, as Polish "rok temu" needs."""
    yield cell
    if not looks_relative(cell):
        return
    words, has_number = cell.split(), bool(re.search(r"\d", cell))
    for length in range(len(words) - 1, 1, -1):
        parts = (" ".join(words[at : at + length]) for at in range(len(words) - length + 1))
        yield from (part for part in parts if looks_relative(part) and (re.search(r"\d", part) or not has_number))
    if not has_number:
        yield "1 " + cell.removeprefix("een ")


def relative_reader(as_of: date) -> Callable[[str], EstimatedDate | None]:
    """Reads cells such as "3 months ago", which were written on the day `as_of`."""
    from dateparser.date import DateDataParser

    settings: Any = {"RELATIVE_BASE": datetime.combine(as_of, time(12)), "PARSERS": ["relative-time"]}
    parser = DateDataParser(languages=list(LANGUAGES), settings=settings)

    def read(cell: str) -> EstimatedDate | None:
        for phrase in _phrases(cell):
            try:
                found = parser.get_date_data(phrase)
            except (ValueError, OverflowError):  # "99999 years ago"
                return None
            if found.date_obj and found.date_obj.year > 1:
                day = found.date_obj.date()
                starts = {
                    "week": day - timedelta(day.weekday()),
                    "month": day.replace(day=1),
                    "year": day.replace(month=1, day=1),
                }
                return (
                    EstimatedDate(starts[found.period], found.period)
                    if found.period in starts
                    else EstimatedDate(day, "day")
                )
        return None

    return read
