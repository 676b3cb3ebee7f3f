"""What to fix and what it is worth: the Overview, Drivers and Topics pages."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from ...engine.core.effect_kinds import KINDS
from ...engine.core.errors import InputError
from ...engine.reports.drivers import drivers, what_if
from ...engine.reports.headlines.overview import overview
from ...engine.reports.own_words import topic_words
from ...engine.reports.topics import topics
from ...service.datasets.sources.sources import failing_sources
from ...service.fits.next_settings import pending_aspects
from ...service.fits.topic_edits import get_edits
from ...service.fits.unmatched_edits import unmatched_edits
from ..access import VIEWER
from ..context import FitPage
from ..figures.drivers import driver_chart, priority_chart
from ..figures.topics import topic_chart
from ..watch_list import WatchList

router = APIRouter(dependencies=[VIEWER])

CHANGES = {
    -1.0: "stop altogether",
    -0.75: "fall by three quarters",
    -0.5: "halve",
    -0.25: "fall by a quarter",
    -0.1: "fall by a tenth",
    0.1: "rise by a tenth",
    0.25: "rise by a quarter",
    0.5: "rise by half",
    1.0: "double",
}


@router.get("/fits/{fit_id}")
def overview_page(page: FitPage) -> HTMLResponse:
    report = page.report(overview)
    period = page.during(report.period)
    return page.render(
        "overview.html",
        "overview",
        report=report,
        watch=WatchList(page),
        failing_sources=failing_sources(page.session, page.dataset.id),
        priority_figure=priority_chart(report.priorities, page.cost, period) if report.priorities else None,
        topic_figure=None if report.priorities else topic_chart(page.report(topics).topics),
    )


@router.get("/fits/{fit_id}/drivers")
def drivers_page(page: FitPage, driver: str = "", change: float = -0.5) -> HTMLResponse:
    """`driver` is the what-if's kind and topic, as in `complaint:rooms`. By default it is the costliest."""
    report = page.report(drivers)
    offered = {f"{one.kind}:{one.topic}": one for one in report.drivers}
    kind, _, topic = driver.partition(":")
    if (driver := f"{kind}:{page.topic(topic)}") not in offered:
        driver = next(
            (f"{one.kind}:{one.topic}" for one in [*page.ranking.fixes, *report.costs(), *report.drivers]), ""
        )
    outcome = problem = None
    if chosen := offered.get(driver):
        try:
            outcome = page.report(what_if, topic=chosen.topic, kind=chosen.kind, change=change)
        except InputError as error:
            problem = str(error)
    return page.render(
        "drivers.html",
        "drivers",
        report=report,
        figure=driver_chart(report.drivers),
        options=[(key, f"{KINDS[one.kind].phrase} {one.name}") for key, one in offered.items()],
        driver=driver,
        changes=CHANGES if change in CHANGES else {change: f"change by {change:+.0%}", **CHANGES},
        change=change,
        outcome=outcome,
        problem=problem,
    )


@router.get("/fits/{fit_id}/topics")
def topics_page(page: FitPage) -> HTMLResponse:
    report = page.report(topics)
    return page.render(
        "topics.html",
        "topics",
        report=report,
        own_words={row.topic: row for row in page.report(topic_words).topics} if page.filters else {},
        figure=topic_chart(report.topics),
        edits=get_edits(page.session, page.id),
        pending=pending_aspects(page.session, page.id),
        unmatched={topic: edit for topic, edit in unmatched_edits(page.session, page.id).items() if not edit.is_theme},
    )
