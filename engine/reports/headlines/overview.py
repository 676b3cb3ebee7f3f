"""The few findings that matter, as sentences built from the numbers."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from ...core.effect_kinds import KINDS
from ...core.formats import day, listed, percent
from ...core.record import Topic, Verdict
from ...core.report import Estimate, Report
from ...editing.edits import TopicEdit, relabel
from ...result.fit import Fit
from ...result.selection import topic_columns
from ...result.topic_lookup import shown_indices, topic_index
from ...stats.intervals import all_together, mean_ratings
from ...stats.pooling import totals
from ...stats.ties import ties
from ..dates import Period
from ..drivers import Driver
from ..grouping import every_item_number, item_numbers
from ..priorities import FEWEST_SAYING, Priority, Ranking, ranked_reviews, saying_counts, themes_ranked, topics_ranked
from ..segments import segment_estimates
from ..themes import ThemeReport, ThemeRow, themes
from .findings import MOST, MOST_NAMED, Finding, Found, gain_sentence, latest_changes, trend_findings
from .theme_findings import commonest_sentence, theme_fix, theme_trends

MOST_CHANGES = 2


class Overview(Report):
    reviews: int = Field(description="The reviews with text, which reach is a share of.")
    textless: int = Field(0, description="The reviews with only a rating.")
    rating: Estimate | None = Field(description="Over all ratings, with or without a text.")
    verdict: Verdict
    synthetic: bool
    period: Period | None = Field(description="The latest reviews, if only those rank the priorities and places.")
    note: str | None = Field(description="Why there is no advice.")
    findings: list[Finding]
    priorities: list[Priority]
    unclear: list[str] = Field(
        description="What was looked for and not found.", examples=[["No state is clearly worst for service."]]
    )
    themes: list[ThemeRow] = Field([], description="The complaint themes in the reviews that rank the priorities.")


def overview(fit: Fit) -> Overview:
    """What to fix first, where, whether it is getting worse, and what to keep: up to five findings.

    Where the reviews span years, the latest ones rank the priorities, unless a filter sets the period.
    In a fit with themes, the first fix is a theme if any is sure and large enough, and whole topics come second.
    """
    # A free topic's name is made of its words, and reads as part of the sentence unless it is set apart.
    quoted = {
        t.id: TopicEdit().model_copy(update={"name": f"“{t.name}”"}) for t in fit.record.topics if not t.is_aspect
    }
    worded = relabel(fit, quoted)
    latest, period = ranked_reviews(worded)
    ranked, specific = topics_ranked(latest, period), themes(latest)
    findings, unclear = ([], []) if ranked.note else _findings(worded, latest, ranked, specific.themes)
    no_advice = None if findings else "No complaint or praise comes up often enough in these reviews to advise on."
    ratings, names = fit.every_review["rating"].to_numpy(), {topic.id: topic.name for topic in fit.record.topics}
    return Overview(
        reviews=fit.reviews.height,
        textless=fit.textless.height,
        rating=mean_ratings(all_together(every_item_number(fit), ~np.isnan(ratings)), ratings, fit.record.scale)[0],
        verdict=fit.record.verdict,
        synthetic=fit.record.synthetic,
        period=ranked.period,
        note=ranked.note or no_advice,
        findings=findings,
        priorities=[_with_themes(row, names[row.topic], specific) for row in ranked.priorities],
        unclear=unclear,
        themes=[row for row in specific.themes if row.kind == "complaint"],
    )


def _with_themes(priority: Priority, name: str, specific: ThemeReport) -> Priority:
    own = [row.id for row in specific.themes if (row.topic, row.kind) == (priority.topic, "complaint")]
    share = next((row.without_theme for row in specific.coverage if row.topic == priority.topic), None)
    return priority.model_copy(update={"name": name, "themes": own, "without_theme": share})


def _findings(fit: Fit, latest: Fit, ranked: Ranking, specific: Sequence[ThemeRow]) -> Found:
    reviews = "written reviews" if latest.textless.height else "reviews"
    reviews += f" since {day(ranked.period.start)}" if ranked.period else ""
    fixes = _fixes(latest, ranked, reviews) or _commonest(latest, "complaint", reviews)
    keep = [_keep(ranked.keeps[0], reviews)] if ranked.keeps else _commonest(latest, "praise", reviews)
    for finding in (*fixes, *keep):
        if finding.polarity and not (finding.kind == "fix" and finding.tied_with):
            finding.text += commonest_sentence(specific, finding.topic, finding.polarity)
    if not fixes:
        return keep, ["No complaint comes up often enough to advise on."] if keep else []
    first, then = fixes[:1], fixes[1:]
    leaders = [fit.record.topics[topic_index(fit, name)] for name in (first[0].topic, *first[0].tied_with) if name]
    places, level = _where(latest, leaders[:MOST_NAMED], reviews)
    reports = latest_changes(fit)
    changes, steady = trend_findings(fit, reports, leaders[:MOST_NAMED])
    if theme := theme_fix(latest, themes_ranked(latest, ranked.period), reports, reviews):
        first, then = [theme, *(_beside_a_theme(one, theme, leaders) for one in first)], []
    room = min(MOST_CHANGES, MOST - len(first + places[:1] + keep))
    changes = (theme_trends(reports, theme.theme if theme else None) + changes)[:room]
    # A second place, trend or fix is listed only if there is room after the first fix, place, trend and praise.
    findings = first + places[: MOST - len(first + changes + keep)] + changes
    return findings + then[: MOST - len(findings + keep)] + keep, level + steady


def _beside_a_theme(finding: Finding, theme: Finding, topics: Sequence[Topic]) -> Finding:
    """The finding on the costliest topics, reworded so that it does not contradict the one on the costliest theme."""
    if finding.kind != "fix":
        return finding
    names = [topic.name for topic in topics]
    names = names if len(names) <= MOST_NAMED else [*names[:2], f"{len(names) - 2} other topics"]
    headline = f"Added up by topic, complaints about {listed(names)} cost most" + ": they are tied" * (len(topics) > 1)
    why = " A topic adds up many different complaints, so it can cost most without having the costliest one."
    text = finding.text + why * all(topic.id != theme.topic for topic in topics)
    return finding.model_copy(update={"headline": headline, "text": text})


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
            text=(_tie(group, reviews) if group[1:] else _worth(group[0], reviews)) + gain_sentence(fit, group),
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
    saying, rates = saying_counts(fit, measure), totals(topic_columns(fit.annotations, measure)) / fit.reviews.height
    topics, verb = fit.record.topics, KINDS[measure].verb
    said = [k for k in shown_indices(fit) if saying[k] >= FEWEST_SAYING and not topics[k].restates_verdict]
    said = [k for k in said if not topics[k].doubts]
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
