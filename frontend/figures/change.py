"""How each topic's complaints moved between two periods."""

from collections.abc import Sequence

from ...engine.core.formats import percent, points
from ...engine.reports.change import Change, ThemeChange
from ...engine.reports.dates import Period
from .theme import COMPLAINT, MUTED, PRAISE, RULE, Figure, error_bars, figure, label, named_rows, opens


def evidence(change: Change, period: Period) -> dict[str, str]:
    """The query of the complaints behind a change, in one period."""
    subject = {"theme": change.theme} if isinstance(change, ThemeChange) else {"topic": change.topic}
    query = subject | {"polarity": "complaint", "from": str(period.start), "to": str(period.end)}
    return query | ({change.by: change.segment} if change.by and change.segment else {})


def change_chart(changes: Sequence[Change], recent: Period) -> Figure:
    figures = [change.fairest for change in changes]
    values = [each.value for each in figures]
    looks = {"rose": (COMPLAINT, "triangle-up", 13), "fell": (PRAISE, "triangle-down", 13)}
    colours, symbols, sizes = zip(
        *(looks[change.direction] if change.alert else (MUTED, "circle", 8) for change in changes), strict=True
    )
    trace = {
        "type": "scatter",
        "mode": "markers",
        "x": values,
        "y": list(range(len(changes))),
        "marker": {"color": colours, "symbol": symbols, "size": sizes, "opacity": 1},
        "error_x": error_bars(values, [each.low for each in figures], [each.high for each in figures], RULE),
        "hoverinfo": "text",
        "hovertext": [
            f"<b>{label(change.name)}</b><br>{percent(each.before, 1)} to {percent(each.after, 1)} of reviews<br>"
            f"{points(each.value)} ({points(each.low)} to {points(each.high)})"
            for change, each in zip(changes, figures, strict=True)
        ],
        "customdata": [opens(*evidence(change, recent).items()) for change in changes],
    }
    return figure(
        [trace],
        height=90 + 24 * len(changes),
        xaxis={"title": {"text": "Change in the share that complain"}, "tickformat": ".1~%"},
        yaxis=named_rows([change.name for change in changes]),
    )
