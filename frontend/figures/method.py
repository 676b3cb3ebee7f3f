"""The statistician's figures: traces and the choice of the number of topics."""

from collections.abc import Sequence

from ...engine.core.record import TopicCount
from ...engine.reports.method import Method
from .theme import ACCENT, MUTED, Figure, figure, label


def trace_chart(report: Method, quantity: str) -> Figure:
    traces = [
        {"type": "scatter", "mode": "lines", "name": f"Chain {place}", "y": trace.values, "line": {"width": 1.2}}
        for place, trace in enumerate((trace for trace in report.traces if trace.quantity == quantity), 1)
    ]
    return figure(
        traces, height=300, xaxis={"title": {"text": "Kept draw"}}, yaxis={"title": {"text": label(quantity, 36)}}
    )


def topic_count_chart(curve: Sequence[TopicCount], chosen: int) -> Figure:
    points = sorted(curve, key=lambda point: point.topics)
    trace = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": [point.topics for point in points],
        "y": [point.word_log_likelihood for point in points],
        "error_y": {"array": [point.standard_error for point in points], "color": MUTED, "thickness": 1, "width": 3},
        "line": {"color": ACCENT, "width": 2},
        "marker": {"size": [14 if point.topics == chosen else 6 for point in points], "opacity": 1},
        "hovertemplate": "%{x} topics: %{y:.3f}<extra></extra>",
    }
    return figure(
        [trace],
        height=300,
        xaxis={"title": {"text": "Topics"}, "tickvals": trace["x"], "showgrid": False},
        yaxis={"title": {"text": "Held-out log likelihood per word"}},
    )
