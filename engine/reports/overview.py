"""The few findings that matter, as sentences built from the numbers."""

from collections.abc import Iterator
from datetime import date
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from ..core.effect_kinds import COMPLAINT, KINDS, PRAISE, SHARE
from ..core.formats import percent
from ..core.record import Topic, Verdict
from ..core.report import Estimate, Report
from ..editing.edits import TopicEdit, relabel
from ..result.fit import Fit
from ..stats.intervals import all_together, mean_ratings
from ..stats.pooling import totals
from .change import Change, ChangeReport, what_changed
from .dates import latest_year_start, usual_span
from .drivers import Driver, drivers
from .grouping import item_numbers
from .segments import segment_estimates

FEWEST, MOST = 3, 5
"""How many findings an overview has."""
FALSE_ALARMS = 0.05
VERBS = {"complaint": COMPLAINT.verb, "praise": PRAISE.verb, "mention": SHARE.verb}


class Finding(BaseModel):
    kind: Literal["fix", "where", "trend", "keep", "topic"]
    headline: str = Field(examples=["Fix service first"])
    text: str
    topic: str | None = None
    polarity: Literal["complaint", "praise"] | None = None
    column: str | None = Field(None, description="With `value`, the filter that narrows the sentences behind it.")
    value: str | None = None


class Priority(BaseModel):
    topic: str
    name: str
    colour: int
    reach: float
    stars: float
    low: float
    high: float
    gain: float | None = Field(description="What the average rating would gain if this stopped. Null for a share.")


class Overview(Report):
    reviews: int
    rating: Estimate | None
    verdict: Verdict
    synthetic: bool
    findings: list[Finding]
    priorities: list[Priority]


def overview(fit: Fit) -> Overview:
    """What to fix first, where, whether it is getting worse, and what to keep.

    There are three to five findings, or fewer if the reviews support no more.
    """
    topics = {topic.id: topic for topic in fit.record.topics}
    # A free topic's name is made of its words, and reads as part of the sentence unless it is set apart.
    quoted = {
        name: TopicEdit().model_copy(update={"name": f"“{t.name}”"}) for name, t in topics.items() if not t.is_aspect
    }
    fit = relabel(fit, quoted)
    effects = drivers(fit)
    fixes, keeps = effects.to_fix(fit.record), effects.to_keep(fit.record)

    first = [_fix(fixes[0], first=True)] if fixes else list(_commonest(fit, "complaint"))[:1]
    worst = next((topic for topic in fit.record.topics if first and topic.id == first[0].topic), None)
    places, changes = (_where(fit, worst), _trend(fit, worst)) if worst else ([], [])
    keep = [_keep(keeps[0])] if keeps else list(_commonest(fit, "praise"))[:1]
    # A second place or a second fix is listed only if there is room after the first fix, place, trend and praise.
    findings = first + places[: MOST - len(first + changes + keep)] + changes
    findings += [_fix(driver, first=False) for driver in fixes[1:2] if len(findings + keep) < MOST] + keep
    findings += list(_commonest(fit, "mention"))[: max(0, FEWEST - len(findings))]
    ratings = fit.reviews["rating"].to_numpy()
    return Overview(
        reviews=fit.reviews.height,
        rating=mean_ratings(all_together(item_numbers(fit), ~np.isnan(ratings)), ratings, fit.record.scale)[0],
        verdict=fit.record.verdict,
        synthetic=fit.record.synthetic,
        findings=findings,
        priorities=[
            Priority(
                **driver.model_dump(include=set(Priority.model_fields) - {"name"}),
                name=topics[driver.topic].name,
                colour=topics[driver.topic].colour,
            )
            for driver in effects.costs()
        ],
    )


def _worth(driver: Driver) -> str:
    low, high = sorted([abs(driver.low), abs(driver.high)])
    worth = f"{abs(driver.stars):.2f} stars {'less' if driver.stars < 0 else 'more'} ({low:.2f} to {high:.2f})"
    kind = KINDS[driver.kind]
    return kind.worth.format(reach=percent(driver.reach), verb=kind.verb, stars=worth)


def _fix(driver: Driver, first: bool) -> Finding:
    gain = f" Without these complaints the average rating would be {driver.gain:.2f} higher." if driver.gain else ""
    return Finding(
        kind="fix",
        headline=f"Fix {driver.name} {'first' if first else 'next'}",
        text=_worth(driver) + gain,
        topic=driver.topic,
        polarity="complaint",
    )


def _keep(driver: Driver) -> Finding:
    headline = f"Keep earning praise for {driver.name}"
    return Finding(kind="keep", headline=headline, text=_worth(driver), topic=driver.topic, polarity="praise")


def _commonest(fit: Fit, measure: Literal["complaint", "praise", "mention"]) -> Iterator[Finding]:
    """Topics by how often they come up, for when nothing can be said about stars."""
    rates = totals(getattr(fit.annotations, measure)) / max(fit.reviews.height, 1)
    verb = VERBS[measure]
    lead = "most often"
    for k in np.argsort(-rates, kind="stable"):
        topic = fit.record.topics[k]
        if rates[k] * fit.reviews.height >= 0.5 and not topic.hidden and not topic.restates_verdict:
            yield Finding(
                kind="topic",
                headline=f"Reviews {lead} {verb} {topic.name}",
                text=f"{percent(rates[k])} of reviews {verb} it. Its top words are {', '.join(topic.words[:5])}.",
                topic=topic.id,
                polarity=None if measure == "mention" else measure,
            )
            lead = "also"


def _where(fit: Fit, topic: Topic) -> list[Finding]:
    """Findings on the worst state and the worst item, where they differ beyond chance. Otherwise, one that says so."""
    found, level, no_state = [], [], ""
    for column, place in (("state", "in"), ("item", "at")):
        report = segment_estimates(fit, by=column, topic=topic.id, measure="complaint", limit=20)
        rows = [row for row in report.estimates if not row.too_few and row.estimate is not None]
        if len(rows) < 2:
            continue
        worst = next((row for row in rows if row.differs == "higher"), rows[0])
        rate, low, high = (percent(figure or 0) for figure in (worst.estimate, worst.low, worst.high))
        text = (
            f"An estimated {rate} of reviews {place} {worst.name} complain about it ({low} to {high}), "
            f"against {percent(report.overall[0].raw)} overall."
        )
        finding = Finding(
            kind="where",
            headline=f"Complaints about {topic.name} are worst {place} {worst.name}",
            text=text,
            topic=topic.id,
            polarity="complaint",
            column=column,
            value=worst.segment,
        )
        if worst.differs == "higher":
            found.append(finding.model_copy(update={"text": text + no_state}))
        else:
            no_state = f" No state is clearly worst; {worst.name} is highest, at {rate}."
            headline, text = f"No {column} is clearly worst for {topic.name}", f"{text} That is the highest."
            level.append(finding.model_copy(update={"headline": headline, "text": text}))
    return found or level[:1]


def _trend(fit: Fit, topic: Topic) -> list[Finding]:
    """Tests the latest weeks for a sudden change and the latest year for a slow one. Adds any other topic's rise."""
    span = usual_span(fit.reviews["date"])
    if span is None or span[0] == span[1]:
        return []
    starts: list[date | None] = [latest_year_start(span), None]
    reports = [what_changed(fit, start=start, by=(), level=FALSE_ALARMS / len(starts)) for start in starts]
    changes = [(change, report) for report in reports for change in report.overall]
    own = [pair for pair in changes if pair[0].topic == topic.id]
    if not own:
        return []
    chosen = [next((pair for pair in reversed(own) if pair[0].alert), own[0])]
    others = {other.id for other in fit.record.topics if other is not topic and not other.restates_verdict}
    rises = [pair for pair in changes if pair[0].alert and pair[0].direction == "rose" and pair[0].topic in others]
    chosen += sorted(rises, key=lambda pair: -pair[0].difference)[:1]
    return [_movement(change, report) for change, report in chosen]


def _movement(change: Change, report: ChangeReport) -> Finding:
    course = {"rose": "are rising", "fell": "are falling"}[change.direction] if change.alert else "show no clear change"
    since = f" since {report.recent.start.day} {report.recent.start:%B %Y}" if report.recent else ""
    days = (report.baseline.end - report.baseline.start).days + 1 if report.baseline else 0
    before = "year" if days == 365 else f"{days:,} days" if days > 1 else "period"
    text = (
        f"They are in {change.after:.1%} of the {change.reviews_after:,} reviews{since}, "
        f"against {change.before:.1%} in the {before} before."
    )
    return Finding(
        kind="trend",
        headline=f"Complaints about {change.name} {course}",
        text=text if change.alert else f"{text} That could be chance.",
        topic=change.topic,
        polarity="complaint",
    )
