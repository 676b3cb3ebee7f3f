"""What templates know of a fit, on a page or in the one-file report."""

from collections.abc import Sequence
from urllib.parse import urlencode

from ..engine.core.effect_kinds import KINDS, costing_kind
from ..engine.core.record import Record, Theme
from ..engine.gold.correction import CorrectedDrivers
from ..engine.gold.spot_checks import SpotScore, check_of
from ..engine.reports.dates import Period
from ..engine.result.filters import NO_FILTERS, Filters
from ..engine.result.theme_view import shown_themes, theme_index
from ..engine.result.topic_lookup import after_merges
from .figures.theme import colour

Pair = tuple[str, str]
OptionGroups = dict[str, list[Pair]]
"""For a menu: values and their texts, under headings."""


class FitDisplay:
    def __init__(self, record: Record, fit_id: str = "", filters: Filters = NO_FILTERS) -> None:
        self.id = fit_id
        self.record = record
        self.filters = filters
        self.topics = [topic for topic in record.topics if not topic.hidden]
        self.topic_options = [(topic.id, topic.name) for topic in self.topics]
        self.shown_themes = {theme.id: theme for theme in shown_themes(record).values()}
        self.themes = {theme.id: theme for theme in record.themes} | self.shown_themes
        """The hidden and merged ones too."""
        self.names = {theme.id: theme.name for theme in record.themes} | {one.id: one.name for one in record.topics}
        self.colours = {topic.id: colour(topic.colour) for topic in record.topics}
        self.general = {topic.id for topic in record.topics if topic.restates_verdict}
        """Topics such as "would come back", which restate the rating and give no reason for it."""
        self.kinds = KINDS
        self.cost = costing_kind(record)
        """The kind of effect by which topics cost stars. Pages take their wording from it."""
        self.checks: Sequence[SpotScore] = ()
        self.why_uncorrected = ""

    def spot_check(self, subject: str, claim: str) -> SpotScore | None:
        return check_of(self.checks, subject, claim, is_theme=self.is_theme(subject))

    def corrected(self, period: Period | None = None) -> CorrectedDrivers | None:
        """Reach and gain as a labelled sample corrects them. A report that stands alone has no sample."""
        return None

    def topic(self, asked: str) -> str:
        """The topic to show for an id in an address, which may have been bookmarked before a merge."""
        return after_merges(self.record, asked)

    def subject(self, topic: str, theme: str) -> str:
        """The same for a page about a topic or a theme. Menus and charts give the id of either as `topic`."""
        if theme := theme or (topic if self.is_theme(topic) else ""):
            return self.record.themes[theme_index(self.record, theme)].id
        return self.topic(topic)

    def is_theme(self, subject: str | None) -> bool:
        return subject in self.themes and subject not in self.colours

    def about(self, subject: str | None) -> dict[str, str | None]:
        """The parameter that asks a report for this topic or theme."""
        return {"theme" if self.is_theme(subject) else "topic": subject or None}

    def themes_beside(self, subject: str | None) -> OptionGroups:
        """The themes under this topic, or under this theme's topic. All of a fit's themes would swamp a menu."""
        home = self.themes[subject].topic if subject and self.is_theme(subject) else subject
        offered = [one for one in self.themes.values() if one.id in self.shown_themes or one.id == subject]
        groups: OptionGroups = {}
        for theme in offered if subject else ():
            if theme.topic == home:
                heading = "Complaints" if theme.kind == "complaint" else "Praise"
                groups.setdefault(heading + (f" about {self.names[home]}" if home else ""), []).append(
                    (theme.id, theme.name)
                )
        return groups

    def merge_choices(self, theme: Theme) -> OptionGroups:
        """The other themes of its kind by topic, those of its own topic first."""
        groups: OptionGroups = {}
        for other in sorted(self.shown_themes.values(), key=lambda other: other.topic != theme.topic):
            if other.kind == theme.kind and other.id != theme.id:
                groups.setdefault(self.names.get(other.topic or "", "No topic"), []).append((other.id, other.name))
        return groups

    def url(self, page: str, /, *pairs: Pair, **query: object) -> str:
        """One of this fit's pages, with the filters. A parameter given here replaces a filter of the same name.

        The exception is a date outside the filters' period, which would bring back reviews that they leave out.
        """
        own = [*pairs, *((name, value) for name, value in query.items() if value is not None)]
        own = [(name, value) for name, value in own if not self._widens(name, str(value))]
        own = [("theme" if name == "topic" and self.is_theme(str(value)) else name, value) for name, value in own]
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
