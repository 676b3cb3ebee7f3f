"""How reviews differ over time and between groups: the Trends and Compare pages."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from ...engine.core.errors import InputError
from ...engine.core.formats import upper_first
from ...engine.reports.change import what_changed
from ...engine.reports.comparison import compare
from ...engine.reports.dates import latest_year_start
from ...engine.reports.filter_choices import FilterChoices, filter_choices
from ...engine.reports.headlines.overview import overview
from ...engine.reports.trends import Period, trends
from ...engine.result.filters import Filters
from ...service.fits.fits import get_fit
from ...service.reporting.fixes import fixes_in_view, judged
from ..access import VIEWER
from ..context import FitContext, FitPage
from ..figures.comparison import gap_chart
from ..figures.fixes import with_fixes
from ..figures.trends import rating_trend, readable_period, topic_trend, volume_trend

router = APIRouter(dependencies=[VIEWER])


@router.get("/fits/{fit_id}/trends")
def trends_page(page: FitPage, topic: str = "", theme: str = "", period: Period | None = None) -> HTMLResponse:
    topic = page.subject(topic, theme)
    kind = page.themes[topic].kind if page.is_theme(topic) else None
    if is_default := not kind and topic not in dict(page.topic_options):
        topic = page.first_topic() or ""
    report = page.report(trends, **page.about(topic), period=period or readable_period(page.report(filter_choices)))
    changes = page.report(what_changed, theme=topic) if kind else page.report(what_changed)
    in_view = fixes_in_view(page.session, page.dataset.id, page.whole, page.filters)
    row = get_fit(page.session, page.id)
    fixes = [fix for fix in in_view if _is_about(page, fix.theme or fix.in_fit(row).topic or "", topic)]
    numbered = [(fix.start, f"Fix {number}") for number, fix in enumerate(reversed(fixes), 1)]
    marks = [
        mark for mark in numbered if report.periods and report.periods[0].start <= mark[0] <= report.periods[-1].end
    ]
    return page.render(
        "trends.html",
        "trends",
        report=report,
        topic=topic,
        is_default=is_default,
        kind=kind,
        topic_figure=with_fixes(topic_trend(report, topic, kind), marks),
        fixes=[judged(page.session, fix, page.id) for fix in reversed(fixes)],
        rating_figure=rating_trend(report),
        volume_figure=volume_trend(report),
        finding=page.trend_finding(topic),
        changes=changes,
        change=next(iter(changes.themes if kind else [one for one in changes.overall if one.topic == topic]), None),
        alerts=changes.theme_alerts if kind else [alert for alert in changes.alerts if alert.topic == topic],
    )


def _is_about(page: FitContext, aim: str, shown: str) -> bool:
    """Whether a fix with this aim belongs on the chart of this topic or theme. A topic's has those of its themes."""
    aim = page.subject(aim, "")
    return aim == shown or (page.is_theme(aim) and page.topic(page.themes[aim].topic or "") == shown)


@router.get("/fits/{fit_id}/compare")
def compare_page(page: FitPage, by: str = "", theme: str = "") -> HTMLResponse:
    theme = page.subject("", theme)
    choices = page.report(filter_choices)
    columns = {column.key: column for column in choices.columns if column.distinct > 1}
    ways = {key: upper_first(column.label.replace("_", " ")) for key, column in columns.items()}
    if choices.first_date != choices.last_date:
        ways["period"] = "Period"
    if "language" in ways:  # Last, since a few stray reviews are enough to make a second language.
        ways["language"] = ways.pop("language")
    segment, other = page.sides()
    if by not in ways:
        by = next((name if name in ways else "period" for name, _ in segment.to_query()), next(iter(ways), ""))
    if by and not segment:
        worst = [one.value for one in page.report(overview).findings if one.column == by and one.value]
        segment = Filters().narrow(by, worst[0]) if worst else _first_segment(choices, by)
    both = segment.to_query("segment.") + other.to_query("other.")
    report = problem = None
    try:
        report = page.report(compare, segment=segment, other=other, theme=theme or None) if segment else None
    except InputError as error:
        problem = str(error)
    return page.render(
        "compare.html",
        "compare",
        choices=choices,
        ways=ways,
        by=by,
        theme=theme or None,
        column=columns.get(by),
        segment=segment,
        other=other,
        report=report,
        problem=problem,
        figure=report and gap_chart(report, both),
        both=both,
    )


def _first_segment(choices: FilterChoices, by: str) -> Filters:
    """The segment to open on if no finding names one: the latest year or half of the dates, or the largest group."""
    if by == "period" and choices.first_date and choices.last_date:
        return Filters(date_from=latest_year_start((choices.first_date, choices.last_date)), date_to=choices.last_date)
    return Filters().narrow(by, max(choices.of(by), key=lambda choice: choice.reviews).value)
