"""What templates know of a fit, on a page or in the one-file report."""

from collections.abc import Sequence
from urllib.parse import urlencode

from ..engine.core.effect_kinds import KINDS, costing_kind
from ..engine.core.record import Record
from ..engine.reports.dates import Period
from ..engine.result.filters import NO_FILTERS, Filters
from ..engine.result.topic_lookup import after_merges
from .figures.theme import colour

Pair = tuple[str, str]


class FitDisplay:
    def __init__(self, record: Record, fit_id: str = "", filters: Filters = NO_FILTERS) -> None:
        self.id = fit_id
        self.record = record
        self.filters = filters
        self.topics = [topic for topic in record.topics if not topic.hidden]
        self.topic_options = [(topic.id, topic.name) for topic in self.topics]
        self.names = {topic.id: topic.name for topic in record.topics}
        self.colours = {topic.id: colour(topic.colour) for topic in record.topics}
        self.general = {topic.id for topic in record.topics if topic.restates_verdict}
        """Topics such as "would come back", which restate the rating and give no reason for it."""
        self.kinds = KINDS
        self.cost = costing_kind(record)
        """The kind of effect by which topics cost stars. Pages take their wording from it."""

    def topic(self, asked: str) -> str:
        """The topic to show for an id in an address, which may have been bookmarked before a merge."""
        return after_merges(self.record, asked)

    def url(self, page: str, /, *pairs: Pair, **query: object) -> str:
        """One of this fit's pages, with the filters. A parameter given here replaces a filter of the same name.

        The exception is a date outside the filters' period, which would bring back reviews that they leave out.
        """
        own = [*pairs, *((name, value) for name, value in query.items() if value is not None)]
        own = [(name, value) for name, value in own if not self._widens(name, str(value))]
        replaced = {name for name, _ in own}
        kept = [pair for pair in self.filters.to_query() if pair[0] not in replaced]
        return address(f"/fits/{self.id}/{page}".rstrip("/"), [*kept, *own])

    def api(self, report: str, /, *pairs: Pair, **query: object) -> str:
        return "/api/v1" + self.url(report, *pairs, **query)

    @staticmethod
    def during(period: Period | None) -> list[Pair]:
        """The filter for a period, if there is one."""
        return [("from", str(period.start)), ("to", str(period.end))] if period else []

    def _widens(self, name: str, day: str) -> bool:
        if name == "from" and self.filters.date_from:
            return day < str(self.filters.date_from)
        return bool(name == "to" and self.filters.date_to and day > str(self.filters.date_to))


def address(path: str, query: Sequence[tuple[str, object]]) -> str:
    return f"{path}?{urlencode(query, doseq=True)}" if query else path
