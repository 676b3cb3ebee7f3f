"""Numbers and dates as people read them. A value that does not apply is a dash."""

import math
from collections.abc import Sequence
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

DASH = "–"
MINUS = "−"


def count(value: float | None) -> str:
    return DASH if value is None else f"{value:,.0f}"


def counted(value: int, noun: str) -> str:
    return f"{value:,} {noun}{'' if value == 1 else 's'}"


def ordinal(value: int) -> str:
    ending = "th" if value % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(value % 10, "th")
    return f"{value:,}{ending}"


def times_as_common(own: float, other: float) -> str | None:
    """None for a ratio near 1, which is hard to read, and for one to almost nothing, which says little."""
    if not 0 < 2 * other <= own <= 20 * other:
        return None
    return f"{own / other:.{int(own < 10 * other)}f}".removesuffix(".0") + " times as common"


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


def significant(value: float | None) -> str:
    """Three significant digits."""
    if not value:
        return number(value, 0)
    digits = 2 - math.floor(math.log10(abs(value)))
    return number(round(value, digits), max(digits, 0))


def p_value(value: float | None) -> str:
    if value is not None and value < 0.001:
        return "<0.001"
    return number(value, 3 if value is not None and value < 0.1 else 2)


def day(value: date | None, precision: str = "day") -> str:
    """A date, no more finely than it is known."""
    if value is None:
        return DASH
    exact = f"{value.day} {value:%b %Y}"
    return {"day": exact, "week": f"week of {exact}"}.get(precision) or period_name(value, precision)


def period_name(start: date, period: str) -> str:
    return {"month": f"{start:%b %Y}", "quarter": f"Q{(start.month + 2) // 3} {start.year}"}.get(
        period, str(start.year)
    )


def moment(value: datetime | None, zone: str = "UTC") -> str:
    """A time with no zone of its own is in UTC."""
    if value is None:
        return DASH
    local = value.replace(tzinfo=value.tzinfo or UTC).astimezone(ZoneInfo(zone))
    return f"{day(local)}, {local:%H:%M %Z}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return DASH
    if seconds < 90:
        return f"{seconds:.{int(seconds < 10)}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def upper_first(text: str) -> str:
    """Unlike `capitalize`, this keeps the capitals of "room WiFi"."""
    return text[:1].upper() + text[1:]


def listed(parts: Sequence[str], last: str = "and") -> str:
    """As in "rooms, noise and service"."""
    return f" {last} ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def first_ten(parts: Sequence[object]) -> str:
    """For a message, as in "1, 2, 3, 4, 5, 6, 7, 8, 9, 10 and 4 more". A long part is cut short."""
    more = f" and {len(parts) - 10:,} more" if len(parts) > 10 else ""
    return ", ".join(str(part)[:60] for part in parts[:10]) + more


def tail(text: str, limit: int) -> str:
    return text if len(text) <= limit else "…" + text[-limit:].split(" ", 1)[-1]


FORMATS = (
    count,
    counted,
    ordinal,
    times_as_common,
    number,
    signed,
    percent,
    points,
    significant,
    p_value,
    day,
    period_name,
    moment,
    duration,
    upper_first,
    listed,
    tail,
)
