"""A complaint at the fixed places and at the untouched ones, and the days of fixes on any chart over time."""

from collections.abc import Sequence
from datetime import date

from ...engine.core.formats import counted, day, percent
from ...engine.reports.fixes import FixResult
from .theme import COMPLAINT, INK, MUTED, Figure, Trace, figure, label

LINES = {True: ("Fixed places", COMPLAINT), False: ("Untouched places", MUTED)}


def fix_chart(result: FixResult) -> Figure:
    traces: list[Trace] = [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "name": name,
            "x": [row.start + (row.end - row.start) / 2 for row in rows],
            "y": [row.complaint for row in rows],
            "line": {"color": colour, "width": 2},
            "marker": {"size": 5},
            "hoverinfo": "text",
            "hovertext": [
                f"<b>{day(row.start)} to {day(row.end)}</b><br>{name}: {percent(row.complaint)}"
                f"<br>{counted(row.reviews, 'review')}"
                for row in rows
            ],
        }
        for fixed, (name, colour) in LINES.items()
        if (rows := [row for row in result.periods if row.fixed == fixed])
    ]
    shares = {"title": {"text": "Share of reviews"}, "tickformat": "~%", "rangemode": "tozero"}
    chart = figure(traces, height=280, showlegend=True, xaxis={"type": "date", "showgrid": False}, yaxis=shares)
    return with_fixes(chart, [(result.start, "Fix")])


def with_fixes(chart: Figure, fixes: Sequence[tuple[date, str]]) -> Figure:
    """The chart with a named line on each fix's day."""
    lines = [
        {
            "type": "line",
            "x0": start,
            "x1": start,
            "yref": "paper",
            "y0": 0,
            "y1": 1,
            "line": {"color": INK, "width": 1, "dash": "dot"},
            "label": {"text": label(name, 28), "textposition": "end", "xanchor": "right", "font": {"size": 11}},
        }
        for start, name in fixes
    ]
    return chart | {"layout": chart["layout"] | {"shapes": lines}}
