"""The few findings that matter, as sentences built from the numbers."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from ..core.effect_kinds import KINDS
from ..core.formats import day, listed, percent, points
from ..core.record import Topic, Verdict
from ..core.report import Estimate, Report
from ..editing.edits import TopicEdit, relabel
from ..result.fit import Fit
from ..result.selection import topic_columns
from ..result.theme_view import without_themes
from ..result.topic_lookup import shown_indices, topic_index
from ..stats.intervals import all_together, mean_ratings
from ..stats.pooling import totals
from ..stats.ties import ties
from .change import Change, ChangeReport, what_changed
from .dates import Period, latest_year_start, usual_span
from .drivers import Driver
from .grouping import item_numbers
from .priorities import FEWEST_SAYING, Priority, Ranking, ranking, saying_counts, within
from .segments import segment_estimates

MOST = 5
"""How many findings an overview has at most."""
MOST_NAMED = 3
"""A headline names up to this many tied topics."""
FALSE_ALARMS = 0.05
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


class Overview(Report):
    reviews: int
    rating: Estimate | None
    verdict: Verdict
    synthetic: bool
    period: Period | None = Field(description="The latest reviews, if only those rank the priorities and places.")
    note: str | None = Field(description="Why there is no advice.")
    findings: list[Finding]
    priorities: list[Priority]
    unclear: list[str] = Field(
        description="What was looked for and not found.", examples=[["No state is clearly worst for service."]]
    )


Found = tuple[list[Finding], list[str]]
"""Findings, and sentences on what was looked for and not found."""


def overview(fit: Fit) -> Overview:
    """What to fix first, where, whether it is getting worse, and what to keep: up to five findings.

    Where the reviews span years, the latest ones rank the priorities, unless a filter sets the period.
    """
    # A free topic's name is made of its words, and reads as part of the sentence unless it is set apart.
    quoted = {
        t.id: TopicEdit().model_copy(update={"name": f"“{t.name}”"}) for t in fit.record.topics if not t.is_aspect
    }
    worded = relabel(fit, quoted)
    ranked = ranking(worded)
    findings, unclear = ([], []) if ranked.note else _findings(worded, ranked)
    no_advice = None if findings else "No complaint or praise comes up often enough in these reviews to advise on."
    ratings, names = fit.reviews["rating"].to_numpy(), {topic.id: topic.name for topic in fit.record.topics}
    return Overview(
        reviews=fit.reviews.height,
        rating=mean_ratings(all_together(item_numbers(fit), ~np.isnan(ratings)), ratings, fit.record.scale)[0],
        verdict=fit.record.verdict,
        synthetic=fit.record.synthetic,
        period=ranked.period,
        note=ranked.note or no_advice,
        findings=findings,
        priorities=[row.model_copy(update={"name": names[row.topic]}) for row in ranked.priorities],
        unclear=unclear,
    )


def _findings(fit: Fit, ranked: Ranking) -> Found:
    latest = within(fit, ranked.period)
    reviews = f"reviews since {day(ranked.period.start)}" if ranked.period else "reviews"
    fixes = _fixes(latest, ranked, reviews) or _commonest(latest, "complaint", reviews)
    keep = [_keep(ranked.keeps[0], reviews)] if ranked.keeps else _commonest(latest, "praise", reviews)
    if not fixes:
        return keep, ["No complaint comes up often enough to advise on."] if keep else []
    first, then = fixes[:1], fixes[1:]
    leaders = [fit.record.topics[topic_index(fit, name)] for name in (first[0].topic, *first[0].tied_with) if name]
    places, level = _where(latest, leaders[:MOST_NAMED], reviews)
    changes, steady = _trend(fit, leaders[:MOST_NAMED])
    # A second place or a second fix is listed only if there is room after the first fix, place, trend and praise.
    findings = first + places[: MOST - len(first + changes + keep)] + changes
    return findings + then[: MOST - len(findings + keep)] + keep, level + steady


def _fixes(fit: Fit, ranked: Ranking, reviews: str) -> list[Finding]:
    """What to fix first, and what next. Each is the costliest that is left, with all that are tied with it."""
    tied_with = {row.topic: row.tied_with for row in ranked.priorities}

    def leading(fixes: list[Driver]) -> list[Driver]:
        return [fix for fix in fixes if fix is fixes[0] or fix.topic in tied_with[fixes[0].topic]]

    first = leading(ranked.fixes)
    then = leading([fix for fix in ranked.fixes if fix not in first])
    groups = {"first": first, "next": then if len(first + then) <= MOST_NAMED + 1 else []}
    return [
        Finding(
            kind="fix",
            headline=_fix_headline(group, place, ranked),
            text=(_tie(group, reviews) if group[1:] else _worth(group[0], reviews)) + _gain(fit, group),
            topic=group[0].topic,
            polarity="complaint",
            tied_with=[fix.topic for fix in group[1:]],
        )
        for place, group in groups.items()
        if group
    ]


def _fix_headline(group: Sequence[Driver], place: str, ranked: Ranking) -> str:
    names = [fix.name for fix in group]
    if len(names) > MOST_NAMED:
        return f"No one fix comes {place}: {names[0]}, {names[1]} and {len(names) - 2} others are tied"
    if len(names) > 1:
        return f"Fix {listed(names)} {place}: they are tied"
    return f"Fix {names[0]} {place}" + (
        ", though others may cost as much" if group[0].topic in ranked.contested else ""
    )


def _worth(driver: Driver, reviews: str) -> str:
    low, high = sorted([abs(driver.low), abs(driver.high)])
    worth = f"{abs(driver.stars):.2f} stars {'less' if driver.stars < 0 else 'more'} ({low:.2f} to {high:.2f})"
    kind = KINDS[driver.kind]
    return kind.worth.format(reach=percent(driver.reach), reviews=reviews, verb=kind.verb, stars=worth)


def _gain(fit: Fit, group: Sequence[Driver]) -> str:
    ratings, scale = fit.reviews["rating"].drop_nulls().to_numpy(), fit.record.scale
    gains = sorted(fix.gain for fix in group if fix.gain)
    # Effects come from all reviews, so under a filter such as "five stars" a gain may have no room on the scale.
    if not (gains and scale and len(ratings) and ratings.mean() + gains[-1] <= scale[1]):
        return ""
    gain = " to ".join(dict.fromkeys(f"{each:.2f}" for each in (gains[0], gains[-1])))
    ended = "any one of them" if group[1:] else "these complaints"
    return f" Without {ended} the average rating would be {gain} higher."


def _tie(group: Sequence[Driver], reviews: str) -> str:
    first, kind = group[0], KINDS[group[0].kind]
    costs = [f"{first.name} ({percent(first.reach)} of {kind.whole}, {-first.stars:.2f} {kind.loss_title.lower()})"]
    costs += [f"{fix.name} ({percent(fix.reach)}, {-fix.stars:.2f})" for fix in group[1:MOST]]
    costs += [f"{len(group) - MOST} more"] if group[MOST:] else []
    return f"In the {reviews}, their costs cannot be told apart: {listed(costs)}."


def _keep(driver: Driver, reviews: str) -> Finding:
    headline = f"Keep earning praise for {driver.name}"
    return Finding(kind="keep", headline=headline, text=_worth(driver, reviews), topic=driver.topic, polarity="praise")


def _commonest(fit: Fit, measure: Literal["complaint", "praise"], reviews: str) -> list[Finding]:
    """The topic that comes up most, and those tied with it, for when nothing can be said about stars."""
    saying, rates = saying_counts(fit, measure), totals(getattr(fit.annotations, measure)) / fit.reviews.height
    topics, verb = fit.record.topics, KINDS[measure].verb
    said = [k for k in shown_indices(fit) if saying[k] >= FEWEST_SAYING and not topics[k].restates_verdict]
    if not said:
        return []
    said.sort(key=lambda k: -rates[k])
    tied = ties(np.ones((1, len(said))), topic_columns(fit.annotations, measure, said), item_numbers(fit))[0]
    top, rivals = topics[said[0]], [topics[said[at]] for at in np.flatnonzero(tied)]
    tie = f" It is tied with {listed([rival.name for rival in rivals])}." if rivals else ""
    return [
        Finding(
            kind="topic",
            headline=f"Reviews {'often' if rivals else 'most often'} {verb} {top.name}",
            text=f"{percent(rates[said[0]])} of {reviews} {verb} it.{tie}",
            topic=top.id,
            polarity=measure,
            tied_with=[rival.id for rival in rivals],
        )
    ]


def _where(fit: Fit, topics: Sequence[Topic], reviews: str) -> Found:
    """For each topic, the worst state and the worst item, where they differ beyond chance."""
    found, unclear = [], []
    for column, place in (("state", "in"), ("item", "at")):
        level = []
        for topic in topics:
            report = segment_estimates(fit, by=column, topic=topic.id, measure="complaint", limit=20)
            rows = [row for row in report.estimates if not row.too_few and row.estimate is not None]
            if len(rows) < 2:
                continue
            if not (worst := next((row for row in rows if row.differs == "higher"), None)):
                level.append(topic.name)
                continue
            rate, low, high = (percent(figure or 0) for figure in (worst.estimate, worst.low, worst.high))
            found.append(
                Finding(
                    kind="where",
                    headline=f"Complaints about {topic.name} are worst {place} {worst.name}",
                    text=f"{place.title()} {worst.name}, an estimated {rate} of {reviews} complain about it "
                    f"({low} to {high}), against {percent(report.overall[0].raw)} overall.",
                    topic=topic.id,
                    polarity="complaint",
                    column=column,
                    value=worst.segment,
                )
            )
        unclear += [f"No {column} is clearly worst for {listed(level, 'or')}."] if level else []
    return found, unclear


def _trend(fit: Fit, topics: Sequence[Topic]) -> Found:
    """Tests the latest weeks for a sudden change and the latest year for a slow one. Adds any other topic's rise."""
    span = usual_span(fit.reviews["date"])
    if span is None or span[0] == span[1]:
        return [], []
    starts = [None, latest_year_start(span)]
    reports = [
        what_changed(without_themes(fit), start=start, by=(), level=FALSE_ALARMS / len(starts)) for start in starts
    ]
    changes = [(change, report) for report in reports for change in report.overall]
    own = [topic.id for topic in topics]
    alerts = [pair for pair in changes if pair[0].alert]
    chosen = sorted((pair for pair in alerts if pair[0].topic in own), key=lambda pair: own.index(pair[0].topic))[:1]
    others = {other.id for other in fit.record.topics if not other.restates_verdict} - {c.topic for c, _ in chosen}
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
    return [_movement(change, report) for change, report in chosen], unclear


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


def _movement(change: Change, report: ChangeReport) -> Finding:
    return Finding(
        kind="trend",
        headline=f"Complaints about {change.name} are {'rising' if change.direction == 'rose' else 'falling'}",
        text=f"They are {_as_counted(change, report)}.{_like_for_like(change, report)}",
        topic=change.topic,
        polarity="complaint",
    )
