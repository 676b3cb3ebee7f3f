"""A finding of the overview, and the wording that those on topics and those on themes share."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

from ...core.formats import day, listed, points
from ...core.record import Topic
from ...result.fit import Fit
from ..change import Change, ChangeReport, ThemeChange, what_changed
from ..dates import latest_year_start, usual_span
from ..drivers import Driver

MOST = 5
"""How many findings an overview has at most."""
MOST_NAMED = 3
"""A headline names up to this many tied topics."""
FALSE_ALARMS = 0.05
COURSES = {"rose": "rising", "fell": "falling"}
COULD_BE = {"mix": "a change in the mix of reviews", "season": "the season"}


class Finding(BaseModel):
    kind: Literal["fix", "where", "trend", "keep", "topic"]
    headline: str = Field(examples=["Fix service first"])
    text: str
    topic: str | None = None
    polarity: Literal["complaint", "praise"] | None = None
    column: str | None = Field(None, description="With `value`, the filter that narrows the sentences behind it.")
    value: str | None = None
    tied_with: list[str] = Field([], description="The topics that share this place with `topic`.")
    theme: str | None = Field(None, description="The theme that it is about. `topic` is then the theme's topic.")
    tied_themes: list[str] = Field([], description="The themes that share this place with `theme`.")


Found = tuple[list[Finding], list[str]]
"""Findings, and sentences on what was looked for and not found."""


def gain_sentence(fit: Fit, group: Sequence[Driver]) -> str:
    ratings, scale = fit.every_review["rating"].drop_nulls().to_numpy(), fit.record.scale
    gains = sorted(fix.gain for fix in group if fix.gain)
    # Effects come from all reviews, so under a filter such as "five stars" a gain may have no room on the scale.
    if not (gains and scale and len(ratings) and ratings.mean() + gains[-1] <= scale[1]):
        return ""
    gain = " to ".join(dict.fromkeys(f"{each:.2f}" for each in (gains[0], gains[-1])))
    ended = "any one of them" if group[1:] else "these complaints"
    return f" Without {ended} the average rating would be {gain} higher."


def latest_changes(fit: Fit) -> list[ChangeReport]:
    """Tests the latest weeks for a sudden change and the latest year for a slow one."""
    span = usual_span(fit.reviews["date"])
    if span is None or span[0] == span[1]:
        return []
    starts = [None, latest_year_start(span)]
    return [what_changed(fit, start=start, by=(), level=FALSE_ALARMS / len(starts)) for start in starts]


def trend_findings(fit: Fit, reports: Sequence[ChangeReport], topics: Sequence[Topic]) -> Found:
    """The change in the first of these topics that has one, and any other topic's rise."""
    changes = [(change, report) for report in reports for change in report.overall]
    own = [topic.id for topic in topics]
    alerts = [pair for pair in changes if pair[0].alert]
    chosen = sorted((pair for pair in alerts if pair[0].topic in own), key=lambda pair: own.index(pair[0].topic))[:1]
    others = {other.id for other in fit.record.topics if not (other.restates_verdict or other.doubts)}
    others -= {change.topic for change, _ in chosen}
    rises = [pair for pair in alerts if pair[0].direction == "rose" and pair[0].topic in others]
    chosen += sorted(rises, key=lambda pair: -pair[0].fairest.value)[:1]

    unclear, steady = [], []
    for topic in topics:
        tests = [pair for pair in changes if pair[0].topic == topic.id]
        if any(change.alert for change, _ in tests):
            continue
        if doubtful := next((pair for pair in tests if pair[0].could_be), None):
            unclear.append(_doubt(*doubtful))
        elif tests:
            steady.append(topic.name)
    unclear += [f"Complaints about {listed(steady)} show no clear change."] if steady else []
    return [movement(change, report) for change, report in chosen], unclear


def _as_counted(change: Change, report: ChangeReport) -> str:
    assert report.recent is not None
    assert report.baseline is not None
    days = (report.baseline.end - report.baseline.start).days + 1
    before = "year" if days == 365 else f"{days:,} days" if days > 1 else "period"
    return (
        f"in {change.after:.1%} of the {change.reviews_after:,} reviews since {day(report.recent.start)}, "
        f"against {change.before:.1%} in the {before} before"
    )


def _like_for_like(change: Change, report: ChangeReport) -> str:
    text = ""
    if (alike := change.like_for_like) and report.same_mix_of:
        text = f" With the same mix of {listed(report.same_mix_of)}, the change is {points(alike.value)}."
    if change.beyond_season:
        text += f" Against the same season a year before, it is {points(change.beyond_season.value)}."
    return text


def _doubt(change: Change, report: ChangeReport) -> str:
    cause = f"but that could be {COULD_BE[change.could_be or 'mix']}."
    return f"Complaints about {change.name} are {_as_counted(change, report)}, {cause}{_like_for_like(change, report)}"


def movement(change: Change, report: ChangeReport) -> Finding:
    what, pronoun, theme = f"Complaints about {change.name} are", "They are", None
    if isinstance(change, ThemeChange):
        what, pronoun, theme = f"The {'new ' * change.new}complaint “{change.name}” is", "It is", change.theme
    return Finding(
        kind="trend",
        headline=f"{what} {COURSES[change.direction]}",
        theme=theme,
        text=f"{pronoun} {_as_counted(change, report)}.{_like_for_like(change, report)}",
        topic=change.topic,
        polarity="complaint",
    )
