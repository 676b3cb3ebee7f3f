"""Numbers and dates as people read them. A value that does not apply is a dash."""

from datetime import UTC, date, datetime

DASH = "–"
MINUS = "−"


def count(value: float | None) -> str:
    return DASH if value is None else f"{value:,.0f}"


def counted(value: int, noun: str) -> str:
    return f"{value:,} {noun}{'' if value == 1 else 's'}"


def number(value: float | None, digits: int = 2) -> str:
    return DASH if value is None else f"{value:z,.{digits}f}".replace("-", MINUS)


def signed(value: float | None, digits: int = 2) -> str:
    return ("+" if value is not None and round(value, digits) > 0 else "") + number(value, digits)


def percent(value: float | None, digits: int | None = None) -> str:
    """By default, shares under 10% get one decimal."""
    if value is None:
        return DASH
    return number(100 * value, int(0 < abs(value) < 0.0995) if digits is None else digits) + "%"


def points(value: float | None, digits: int = 1) -> str:
    """A difference between two shares."""
    return DASH if value is None else f"{signed(100 * value, digits)} pts"


def day(value: date | None) -> str:
    return DASH if value is None else f"{value.day} {value:%b %Y}"


def moment(value: datetime | None) -> str:
    if value is None:
        return DASH
    utc = value.astimezone(UTC) if value.tzinfo else value
    return f"{day(utc)}, {utc:%H:%M} UTC"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return DASH
    if seconds < 90:
        return f"{seconds:.{int(seconds < 10)}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def upper_first(text: str) -> str:
    """Unlike `capitalize`, this keeps the capitals of "room WiFi"."""
    return text[:1].upper() + text[1:]


FORMATS = (count, counted, number, signed, percent, points, day, moment, duration, upper_first)
