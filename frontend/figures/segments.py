"""One topic and measure by any column, as a ranking, and what maps share with it."""

from collections.abc import Callable
from dataclasses import dataclass

from ...engine.core.formats import counted, number, percent, signed
from ...engine.reports.grouping import Measure
from ...engine.reports.segments import OverallFigure, SegmentEstimate, SegmentReport
from .theme import INK, MUTED, RULE, Figure, Trace, error_bars, figure, label, named_rows, opens

# Orange against blue, and purple against green, stay apart under every common kind of colour blindness.
WORSE_TO_BETTER = ("#c4590c", "#f6b877", "#fbf8f1", "#92bde0", "#2166ac")
LESS_TO_MORE = ("#2a7f45", "#a6dba0", "#fbf8f1", "#c2a5cf", "#762a83")
GREY = "#c6c7cb"
MARKS = {"higher": "▲", "lower": "▼"}


@dataclass(frozen=True)
class Look:
    title: str
    show: Callable[[float | None], str]
    ticks: str
    colours: tuple[str, ...]


def _percent(value: float | None) -> str:
    return percent(value, 1)


LOOKS: dict[Measure, Look] = {
    "sentiment": Look("Sentiment", signed, "+.2f", WORSE_TO_BETTER),
    "mention": Look("How often it comes up", _percent, ".1~%", LESS_TO_MORE),
    "complaint": Look("Reviews that complain", _percent, ".1~%", WORSE_TO_BETTER[::-1]),
    "praise": Look("Reviews that praise", _percent, ".1~%", WORSE_TO_BETTER),
    "share": Look("Share of the words", _percent, ".1~%", LESS_TO_MORE),
    "rating": Look("Mean rating", number, ".2f", WORSE_TO_BETTER),
}


def select(
    report: SegmentReport, topic: str | None, measure: Measure
) -> tuple[list[SegmentEstimate], OverallFigure | None]:
    """The rows of one topic and measure, and their overall figure if any review counts."""
    rows = [row for row in report.estimates if (row.topic, row.measure) == (topic, measure)]
    return rows, next((row for row in report.overall if (row.topic, row.measure) == (topic, measure)), None)


def evidence(report: SegmentReport, row: SegmentEstimate) -> dict[str, str]:
    """The query of the sentences behind a row."""
    query = {report.column: row.segment, "topic": row.topic}
    query["polarity"] = row.measure if row.measure in ("complaint", "praise") else None
    return {key: value for key, value in query.items() if value is not None}


def ranked_segments(report: SegmentReport, topic: str | None, measure: Measure) -> Figure:
    """Estimates with their intervals, highest first, against a line at the overall figure."""
    rows, overall = select(report, topic, measure)
    look, rows = LOOKS[measure], [row for row in rows if row.estimate is not None]
    values, lows, highs = figures_of(rows)
    shades = {"higher": look.colours[-1], "lower": look.colours[0], None: MUTED}
    symbols = {"higher": "triangle-up", "lower": "triangle-down", None: "circle"}
    trace = {
        "type": "scatter",
        "mode": "markers",
        "x": values,
        "y": list(range(len(rows))),
        "marker": {
            "color": [GREY if row.too_few else shades[row.differs] for row in rows],
            "symbol": [symbols[row.differs] for row in rows],
            "size": [13 if row.differs else 8 for row in rows],
            "opacity": 1,
        },
        "error_x": error_bars(values, lows, highs, RULE),
        **pointing(report, rows),
    }
    line = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": {"color": INK, "width": 1, "dash": "dot"}}
    return figure(
        [trace],
        height=90 + 24 * len(rows),
        xaxis={"title": {"text": look.title}, "tickformat": look.ticks, "zeroline": False, "side": "top"},
        yaxis=named_rows([row.name for row in rows]),
        shapes=[line | {"x0": overall.estimate, "x1": overall.estimate, "layer": "below"}] if overall else [],
    )


def figures_of(rows: list[SegmentEstimate]) -> tuple[list[float], list[float], list[float]]:
    return [row.estimate or 0 for row in rows], [row.low or 0 for row in rows], [row.high or 0 for row in rows]


def pointing(report: SegmentReport, rows: list[SegmentEstimate]) -> Trace:
    return {
        "hoverinfo": "text",
        "hovertext": [_hover(row) for row in rows],
        "customdata": [opens(*evidence(report, row).items()) for row in rows],
    }


def _hover(row: SegmentEstimate) -> str:
    show = LOOKS[row.measure].show
    size = counted(row.reviews, "review") + (f" of {counted(row.items, 'item')}" if row.items else "")
    figures = "Too few to say" if row.too_few else f"{show(row.estimate)} ({show(row.low)} to {show(row.high)})"
    if not row.too_few:
        size = f"Raw {show(row.raw)}, from {size}"
    mark = f"<br>{MARKS[row.differs]} Clearly {row.differs}" if row.differs else ""
    return f"<b>{label(row.name, 60)}</b><br>{figures}<br>{size}{mark}"
