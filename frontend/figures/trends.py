"""Ratings, complaints and praise over time."""

from collections.abc import Sequence
from datetime import date
from statistics import median

from ...engine.core.formats import counted, number, percent, period_name
from ...engine.core.record import ThemeKind
from ...engine.core.report import Estimate
from ...engine.reports.filter_choices import FilterChoices
from ...engine.reports.trends import Period, PeriodRow, TopicPeriod, Trends
from .theme import ACCENT, KIND_COLOURS, Figure, Trace, faded, figure, opens

Point = tuple[PeriodRow | TopicPeriod, Estimate]

FEWEST = 10
"""A period with fewer reviews is left off a line, whose scale it would swamp, unless too few others remain."""


def readable_period(choices: FilterChoices) -> Period:
    """The finest period that draws a readable line."""
    if choices.date_precision == "year":
        return "year"
    years = (choices.last_date - choices.first_date).days / 365 if choices.first_date and choices.last_date else 0
    if years <= 0.5 or (years <= 5 and choices.reviews >= 12 * years * 2 * FEWEST):
        return "month"
    return "quarter" if years <= 2 or (years <= 12 and choices.reviews >= 4 * years * 2 * FEWEST) else "year"


def rating_trend(report: Trends) -> Figure | None:
    points = [(row, row.rating) for row in report.periods if row.rating]
    if not points:
        return None
    traces = _line(points, report.period, "Average rating", ACCENT, {})
    return figure(traces, height=280, showlegend=False, xaxis=_time_axis(report), yaxis={"title": {"text": "Stars"}})


def volume_trend(report: Trends) -> Figure:
    trace = {
        "type": "bar",
        "x": [row.start for row in report.periods],
        "y": [row.reviews for row in report.periods],
        "marker": {"color": "#aab2e0"},
        "hoverinfo": "text",
        "hovertext": [
            f"<b>{period_name(row.start, report.period)}</b><br>{counted(row.reviews, 'review')}"
            for row in report.periods
        ],
        "customdata": [opens(**_dates(row)) for row in report.periods],
    }
    return figure(
        [trace], height=280, xaxis=_time_axis(report), yaxis={"title": {"text": "Reviews"}, "tickformat": ",d"}
    )


def topic_trend(report: Trends, topic: str, only: ThemeKind | None = None) -> Figure:
    """Complaints and praise. A theme has `only` one of them."""
    rows = [row for row in report.topics if row.topic == topic]
    traces = []
    for kind in [only] if only else ["praise", "complaint"]:
        points = [(row, getattr(row, kind)) for row in rows]
        traces += _line(points, report.period, kind.title(), KIND_COLOURS[kind], {"topic": topic})
    shares: Trace = {"title": {"text": "Share of reviews"}, "tickformat": "~%", "rangemode": "tozero"}
    shares |= _readable_range(traces)
    return figure(traces, height=340, showlegend=not only, xaxis=_time_axis(report), yaxis=shares)


def _readable_range(traces: list[Trace]) -> Trace:
    """The band of one thin period may run off the top, where it would otherwise flatten the lines of a rare subject."""
    bands, lines = traces[::2], traces[1::2]
    highs = [high for band, line in zip(bands, lines, strict=True) for high in band["y"][: len(line["y"])]]
    top = 2 * max([median(highs), *(value for line in lines for value in line["y"])]) if highs else 0
    return {"range": [0, top]} if 0 < top < max(highs, default=0) else {}


def _line(points: Sequence[Point], period: str, name: str, color: str, query: dict[str, str]) -> list[Trace]:
    """A line in its 95% band. With a topic in the query it shows shares, and `name` is the polarity."""
    show = percent if query else number
    solid = [point for point in points if point[0].reviews >= FEWEST]
    points = solid if len(solid) >= max(3, len(points) / 4) else points
    starts = [row.start for row, _ in points]
    band = {
        "type": "scatter",
        "mode": "none",
        "x": starts + starts[::-1],
        "y": [estimate.high for _, estimate in points] + [estimate.low for _, estimate in points[::-1]],
        "fill": "toself",
        "fillcolor": faded(color, 0.11),
        "hoverinfo": "skip",
        "showlegend": False,
        "legendgroup": name,
    }
    line = {
        "type": "scatter",
        "mode": "lines+markers",
        "name": name,
        "legendgroup": name,
        "x": starts,
        "y": [estimate.value for _, estimate in points],
        "line": {"color": color, "width": 2},
        "marker": {"size": 5},
        "hoverinfo": "text",
        "hovertext": [
            f"<b>{period_name(row.start, period)}</b><br>{name}: {show(estimate.value)} "
            f"({show(estimate.low)} to {show(estimate.high)})<br>{counted(row.reviews, 'review')}"
            for row, estimate in points
        ],
        "customdata": [opens(**query, **_dates(row), polarity=name.lower() if query else None) for row, _ in points],
    }
    return [band, line]


def _dates(row: PeriodRow | TopicPeriod) -> dict[str, date]:
    return {"from": row.start, "to": row.end}


def _time_axis(report: Trends) -> Trace:
    axis: Trace = {"type": "date", "showgrid": False}
    if len(report.periods) <= 6:  # Plotly would tick days or hours.
        starts = [row.start for row in report.periods]
        axis |= {"tickvals": starts, "ticktext": [period_name(start, report.period) for start in starts]}
    return axis
