"""When a cron expression next comes round."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from ...engine.core.errors import InputError


def check_timezone(timezone: str) -> None:
    if timezone not in available_timezones():
        raise InputError(f"There is no time zone {timezone!r}. Use an IANA name, such as America/New_York or UTC.")


def next_run(cron: str, timezone: str, after: datetime) -> datetime:
    """A time of day that the clocks skip runs just after the jump, and one that they repeat runs once."""
    try:
        # cronsim allows for the clocks changing only with five fields, so it finds the minute and we add the seconds.
        seconds = [timedelta(seconds=second) for second in sorted(CronSim(cron, after).seconds)]
        before_this_minute = after.astimezone(UTC).replace(second=0) - timedelta(seconds=1)
        minutes = CronSim(" ".join(cron.split()[-5:]), before_this_minute.astimezone(ZoneInfo(timezone)))
        runs = (minute.astimezone(UTC) + second for minute in minutes for second in seconds)
        # In the repeated hour, cronsim can offer a time from its first passing.
        return next(run for run in runs if run > after)
    except (CronSimError, ValueError, StopIteration) as error:
        cause = str(error) or "It never comes round"
        raise InputError(f"The cron expression cannot be used: {cause}. Write five fields, as in 0 3 * * *.") from error
