"""The map and the ranking by any column, outside measures, and what changed."""

from datetime import date
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from ...engine.core.errors import InputError
from ...engine.core.formats import upper_first
from ...engine.core.record import MIN_REVIEWS
from ...engine.reports.change import what_changed
from ...engine.reports.grouping import Measure
from ...engine.reports.outside import Predictors
from ...engine.reports.segments import segment_estimates
from ...service.reporting import measures
from ..access import VIEWER
from ..context import FitPage
from ..figures import change, maps, segments
from ..figures.outside import coefficient_chart, outside_scatter

router = APIRouter(dependencies=[VIEWER])

RANKED, MAPPED = 20, 300
PREDICTORS = [
    ("polarity_share", "Positive and negative share"),
    ("share", "Share of the words"),
    ("complaint", "Reviews that complain"),
    ("sentiment", "Sentiment"),
]


@router.get("/fits/{fit_id}/map")
def map_page(
    page: FitPage,
    by: str | None = None,
    topic: str | None = None,
    theme: str = "",
    measure: Measure | Literal["overall"] = "complaint",
) -> HTMLResponse:
    """The measure `overall` is the rating of all reviews, whatever they discuss."""
    columns = {column.key: upper_first(column.label.replace("_", " ")) for column in page.choices.columns}
    if page.whole.reviews["author"].count():
        columns["author"] = "Author"
    by = by or maps.best_mapped(page.fit.every_review) or next(iter(columns), "state")
    topic = page.subject(topic or "", theme)
    # A theme is all complaint or all praise, so most of a topic's measures would say the same thing.
    offered = [page.themes[topic].kind, "rating"] if page.is_theme(topic) else list(segments.LOOKS)
    if page.is_theme(topic) and measure not in ("rating", "overall"):
        measure = page.themes[topic].kind
    if is_default := not topic or any(one.id == topic and one.hidden for one in page.record.topics):
        topic = page.first_topic()
    shown_topic = None if measure == "overall" else topic
    shown: Measure = "rating" if measure == "overall" or topic is None else measure
    mapped = by in maps.OUTLINES and (by == "state" or page.whole.every_review[by].count() > 0)
    every_measure = mapped and bool(shown_topic) and not page.is_theme(topic)
    query = {"by": by, **page.about(shown_topic), "measure": None if every_measure else shown}
    report = page.report(segment_estimates, **query, limit=MAPPED if mapped else RANKED)
    rows, overall = segments.select(report, shown_topic, shown)
    draw = maps.place_map if mapped else segments.ranked_segments
    options = [(key, look.title) for key, look in segments.LOOKS.items() if key in offered]
    options = [(key, title) for key, title in options if page.record.scale or key != "rating"]
    return page.render(
        "map.html",
        tab="map",
        report=report,
        columns=columns,
        topic=topic,
        shown_topic=shown_topic,
        is_default=is_default,
        every_measure=every_measure,
        measure=measure,
        options=options + [("overall", "Mean rating of all reviews")] * bool(page.record.scale),
        look=segments.LOOKS[shown],
        rows=rows,
        overall=overall,
        figure=draw(report, shown_topic, shown) if overall else None,
        mapped=mapped,
        export=page.api("states", **query | {"measure": shown}, limit=5000),
        export_every_measure=page.api("states", **query, limit=5000),
        segments=segments,
        min_reviews=MIN_REVIEWS,
    )


@router.get("/fits/{fit_id}/outside")
def outside_page(
    page: FitPage,
    measure: str | None = None,
    predictors: Predictors = "polarity_share",
    topics: Annotated[list[str] | None, Query()] = None,
    shrunk: bool = True,
) -> HTMLResponse:
    stored = measures.list_measures(page.session, page.dataset.id)
    chosen = next((each for each in stored if each.id == measure), stored[0] if stored else None)
    asked = tuple(map(page.topic, topics or ()))
    query = {"measure": chosen and chosen.id, "predictors": predictors, "topics": asked, "shrunk": shrunk}
    report, problem = None, None
    try:
        report = page.report(measures.outside, **query) if chosen else None
    except InputError as error:
        problem = str(error)
    return page.render(
        "outside.html",
        tab="map",
        stored=stored,
        chosen=chosen,
        query=query,
        predictor_options=PREDICTORS,
        report=report,
        problem=problem,
        scatter=report and outside_scatter(report.points),
        coefficients=report and coefficient_chart(report.coefficients),
    )


@router.get("/fits/{fit_id}/changes")
def changes_page(
    page: FitPage,
    start: date | None = None,
    end: date | None = None,
    baseline_start: date | None = None,
    baseline_end: date | None = None,
    theme: str = "",
) -> HTMLResponse:
    asked = page.subject("", theme) or None
    days = {"start": start, "end": end, "baseline_start": baseline_start, "baseline_end": baseline_end}
    report, figure = None, None
    try:
        report = page.report(what_changed, **days, theme=asked)
        problem = report.note
    except InputError as error:
        problem = str(error)
    if report and report.recent and report.baseline:
        periods = (report.recent, report.baseline)
        days = dict(zip(days, (day for period in periods for day in (period.start, period.end)), strict=True))
        figure = change.change_chart(report.overall, report.recent) if report.overall else None
    return page.render(
        "changes.html",
        tab="trends",
        report=report,
        problem=problem,
        days=days,
        theme=asked,
        figure=figure,
        evidence=change.evidence,
    )
