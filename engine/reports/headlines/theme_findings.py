"""The overview's findings on themes: which specific complaint to fix first, where it is worst, and its course."""

from collections.abc import Sequence

from ...core.formats import listed, percent
from ...core.record import ThemeKind
from ...result.fit import Fit
from ...result.theme_view import shown_themes
from ..change import ChangeReport
from ..drivers import Driver
from ..priorities import FEWEST_SAYING, Ranking
from ..segments import segment_estimates
from ..themes import ThemeRow
from .findings import COURSES, MOST_NAMED, Finding, gain_sentence, movement


def theme_fix(latest: Fit, ranked: Ranking, changes: Sequence[ChangeReport], reviews: str) -> Finding | None:
    """The costliest theme of a `theme_ranking`, with those tied with it. `reviews` says which reviews `latest` has."""
    if not ranked.fixes:
        return None
    first = ranked.fixes[0]
    rivals = next(row.tied_with for row in ranked.priorities if row.topic == first.topic)
    group = [fix for fix in ranked.fixes if fix is first or fix.topic in rivals]

    def count(fix: Driver) -> str:
        return f"{round(fix.reach * latest.reviews.height):,}"

    text = (
        f"“{first.name}” comes up in {count(first)} {reviews} ({percent(first.reach)}), and each gives "
        f"{-first.stars:.2f} stars less ({-first.high:.2f} to {-first.low:.2f}) than similar reviews."
    )
    text += _where_and_when(latest, first.topic, changes) + gain_sentence(latest, [first])
    if group[1:]:
        named = [f"“{fix.name}” ({count(fix)} reviews, {-fix.stars:.2f} stars each)" for fix in group[1:MOST_NAMED]]
        more = [f"{len(group) - MOST_NAMED} more"] if group[MOST_NAMED:] else []
        text += f" Its cost cannot be told apart from that of {listed(named + more, 'or')}."
    homes = {theme.id: theme.topic for theme in shown_themes(latest.record).values()}
    topic, *others = dict.fromkeys(homes[fix.topic] or "" for fix in group)
    return Finding(
        kind="fix",
        headline=_headline([f"“{fix.name}”" for fix in group], first.topic in ranked.contested),
        text=text,
        topic=topic,
        polarity="complaint",
        tied_with=others,
        theme=first.topic,
        tied_themes=[fix.topic for fix in group[1:]],
    )


def _headline(names: list[str], contested: bool) -> str:
    if len(names) > 2:
        return f"Fix {names[0]} first, though it is tied with {len(names) - 1} others"
    if len(names) == 2:
        return f"Fix {listed(names)} first: they are tied"
    return f"Fix {names[0]} first" + ", though others may cost as much" * contested


def _where_and_when(latest: Fit, theme: str, changes: Sequence[ChangeReport]) -> str:
    """A sentence with only what is beyond chance."""
    said = []
    for column, place in (("item", "at"), ("state", "in")):
        rows = segment_estimates(latest, by=column, measure="complaint", limit=20, theme=theme).estimates
        if worst := [row.name for row in rows if row.differs == "higher"][:MOST_NAMED]:
            said.append(f"worst {place} {listed(worst)}")
            break
    said += [COURSES[one.direction] for report in changes for one in report.theme_alerts if one.theme == theme][:1]
    return f" It is {', and '.join(said)}." if said else ""


def theme_trends(changes: Sequence[ChangeReport], leader: str | None) -> list[Finding]:
    """The leading theme's change, or else the largest rise of any theme."""
    alerts = [(one, report) for report in changes for one in report.theme_alerts]
    rises = sorted((pair for pair in alerts if pair[0].direction == "rose"), key=lambda pair: -pair[0].fairest.value)
    return [movement(*pair) for pair in [pair for pair in alerts if pair[0].theme == leader][:1] or rises[:1]]


def commonest_sentence(rows: Sequence[ThemeRow], topic: str | None, kind: ThemeKind) -> str:
    """What reviews most often say about a topic, to end a finding on that topic."""
    own = [row for row in rows if (row.topic, row.kind) == (topic, kind) and row.reviews >= FEWEST_SAYING]
    own.sort(key=lambda row: -row.reviews)
    named = [f"“{row.name}” ({row.reviews:,}{'' if at else ' reviews'})" for at, row in enumerate(own[:MOST_NAMED])]
    return f" Its commonest {'themes are' if own[1:] else 'theme is'} {listed(named)}." if own else ""
