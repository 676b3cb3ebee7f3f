"""When a cron expression next comes round."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from ...engine.core.errors import InputError


def check_timezone(timezone: str) -> None:
    if timezone not in available_timezones():
        raise InputError(f"There is no time zone {timezone!r}. Use an IANA name, such as America/New_York or UTC.")


def next_run(cron: str, timezone: str, after: datetime) -> datetime:
    """A time of day that the clocks skip runs just after the jump, and one that they repeat runs once."""
    try:
        # In the repeated hour, cronsim can offer a time from its first passing.
        return next(
            run for time in CronSim(cron, after.astimezone(ZoneInfo(timezone))) if (run := time.astimezone(UTC)) > after
        )
    except (CronSimError, ValueError, StopIteration) as error:
        cause = str(error) or "It never comes round"
        raise InputError(f"The cron expression cannot be used: {cause}. Write five fields, as in 0 3 * * *.") from error
