"""A complaint at the fixed places and at the untouched ones, and the days of fixes on any chart over time."""

from collections.abc import Sequence
from datetime import date

from ...engine.core.formats import counted, day, percent
from ...engine.reports.fixes import FixResult
from .theme import COMPLAINT, INK, MUTED, Figure, Trace, figure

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
    if result.complaints:
        traces.append(
            {
                "type": "scatter",
                "mode": "lines",
                "name": "Expected without the fix",
                "x": [result.start, result.periods[-1].end],
                "y": [result.expected] * 2,
                "line": {"color": COMPLAINT, "width": 1.5, "dash": "dash"},
                "hoverinfo": "skip",
            }
        )
    shares = {"title": {"text": "Share of reviews"}, "tickformat": "~%", "rangemode": "tozero"}
    days = {"type": "date", "showgrid": False, "nticks": 5}
    return with_fixes(figure(traces, height=300, showlegend=True, xaxis=days, yaxis=shares), [(result.start, "Fix")])


def with_fixes(chart: Figure, fixes: Sequence[tuple[date, str]]) -> Figure:
    """The chart with a line on each fix's day. Their short labels are staggered, since fixes often come together."""
    lines = [
        {
            "type": "line",
            "x0": start,
            "x1": start,
            "yref": "paper",
            "y0": 0,
            "y1": 1 - 0.07 * (place % 4),
            "line": {"color": INK, "width": 1, "dash": "dot"},
            "label": {"text": name, "textposition": "end", "textangle": 0, "xanchor": "right", "yanchor": "top"},
        }
        for place, (start, name) in enumerate(fixes)
    ]
    return chart | {"layout": chart["layout"] | {"shapes": lines}}
