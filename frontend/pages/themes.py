"""The specific complaints and praise: all of them on the Themes page, and each on a page of its own."""

from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from ...engine.core.record import MIN_REVIEWS, Theme, ThemeKind
from ...engine.reports.change import what_changed
from ...engine.reports.filter_choices import filter_choices
from ...engine.reports.hidden import hidden_topics
from ...engine.reports.segments import segment_estimates
from ...engine.reports.sentences import sentences
from ...engine.reports.themes import ThemeRow, themes
from ...engine.reports.trends import trends
from ...service.fits.topic_edits import get_edits
from ...service.fits.unmatched_edits import unmatched_edits
from ..access import VIEWER
from ..context import FitContext, FitPage
from ..figures import segments
from ..figures.trends import readable_period, topic_trend

router = APIRouter(dependencies=[VIEWER])

QUOTES = 5
PLACES = 5


@router.get("/fits/{fit_id}/themes")
def themes_page(
    page: FitPage, kind: ThemeKind = "complaint", view: Literal["ranked", "all", "topics"] = "ranked", topic: str = ""
) -> HTMLResponse:
    """`ranked` has only the first themes. With a `topic`, every theme under it is listed."""
    topic = page.topic(topic)
    report = page.report(themes, topic=topic or None, kind=kind)
    by_topic: dict[str | None, list[ThemeRow]] = {}
    for row in report.themes:
        by_topic.setdefault(row.topic, []).append(row)
    coverage = {row.topic: row for row in report.coverage if kind == "complaint"}
    # A topic's place is that of its themes' total gain. Themes with no topic come last.
    order = sorted(by_topic, key=lambda one: (one is None, -abs(sum(row.gain or 0 for row in by_topic[one]))))
    unmatched = unmatched_edits(page.session, page.id)
    return page.render(
        "themes.html",
        "themes",
        report=report,
        kind=kind,
        view=view,
        topic=topic or None,
        groups={one: by_topic[one] for one in order},
        coverage=coverage,
        hidden=page.unfiltered_report(hidden_topics).themes,
        unmatched={edited: edit for edited, edit in unmatched.items() if edit.is_theme},
    )


@router.get("/fits/{fit_id}/themes/{theme_id}")
def theme_page(page: FitPage, theme_id: str) -> Response:
    theme = page.themes[page.subject("", theme_id)]
    if theme.id != theme_id:
        return RedirectResponse(page.url(f"themes/{theme.id}"), 303)
    course = page.report(trends, theme=theme.id, period=readable_period(page.report(filter_choices)))
    return page.render(
        "theme.html",
        "themes",
        theme=theme,
        row=next(iter(page.report(themes, theme=theme.id).themes), None),
        quotes={
            order: page.report(sentences, theme=theme.id, order=order, limit=QUOTES).sentences
            for order in ("typical", "random")
        },
        places=_places(page, theme),
        segments=segments,
        min_reviews=MIN_REVIEWS,
        course=course,
        finding=page.trend_finding(theme.id),
        trend_figure=topic_trend(course, theme.id, theme.kind) if len(course.periods) > 1 else None,
        changes=page.report(what_changed, theme=theme.id),
        edit=get_edits(page.session, page.id).get(theme.id),
    )


def _places(page: FitContext, theme: Theme) -> list[dict[str, object]]:
    """By item and by state, or else by the first column there is: the places where the theme is commonest."""
    columns = [column for column in page.report(filter_choices).columns if column.distinct > 1]
    found: list[dict[str, object]] = []
    for column in [column for key in ("item", "state") for column in columns if column.key == key] or columns[:1]:
        report = page.report(segment_estimates, by=column.key, theme=theme.id, measure=theme.kind)
        rows, overall = segments.select(report, theme.id, theme.kind)
        if overall:
            highest = [row for row in rows if not row.too_few and row.raw and row.raw > overall.raw][:PLACES]
            found.append({"column": column, "report": report, "rows": highest, "overall": overall})
    return found
