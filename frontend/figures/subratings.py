"""One item's sub-ratings beside those of all reviews."""

from ...engine.reports.subratings import ProfileScore, SubratingReport
from .theme import ACCENT, RULE, Figure, Trace, error_bars, figure, label, named_rows, opens


def profile(report: SubratingReport, item: str | None, everyone: list[ProfileScore], filtered: bool) -> Figure:
    """One item, or else the filtered reviews, beside `everyone`. A hollow mark is a score that no review gave."""
    if item or filtered:
        own = [row for row in report.profiles if row.item == item]
        traces = [
            _marks(report, everyone, "All reviews", RULE, 0.14),
            _marks(report, own, item or "Filtered reviews", ACCENT, -0.14),
        ]
    else:
        traces = [_marks(report, everyone, "All reviews", ACCENT, 0)]
    names = [column.name for column in report.subratings]
    return figure(
        traces,
        height=110 + 42 * len(names),
        showlegend=True,
        xaxis={"title": {"text": "Implied score" if report.implied else "Mean sub-rating"}},
        yaxis=named_rows(names, striped=True),
    )


def _marks(report: SubratingReport, rows: list[ProfileScore], name: str, colour: str, shift: float) -> Trace:
    places = {column.id: (place, column) for place, column in enumerate(report.subratings)}
    values = [row.score.value for row in rows]
    columns = [places[row.subrating][1] for row in rows]
    return {
        "type": "scatter",
        "mode": "markers",
        "name": label(name, 60),
        "x": values,
        "y": [places[row.subrating][0] + shift for row in rows],
        "error_x": error_bars(values, [row.score.low for row in rows], [row.score.high for row in rows], colour),
        "marker": {
            "size": 10,
            "color": [colour if row.given else "#fff" for row in rows],
            "line": {"color": colour, "width": 2},
        },
        "hovertext": [
            f"{label(column.name)}: {row.score.value:.2f} ({row.basis})"
            for row, column in zip(rows, columns, strict=True)
        ],
        "hoverinfo": "text",
        "customdata": [opens(topic=column.topic, item=row.item) for row, column in zip(rows, columns, strict=True)],
    }
