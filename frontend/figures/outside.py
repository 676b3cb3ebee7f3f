"""An outside measure against what the reviews predict, and the coefficients behind that."""

from collections.abc import Sequence

from ...engine.core.formats import counted, significant
from ...engine.reports.outside import Coefficient, StatePoint
from ...engine.stats.intervals import Z
from .theme import ACCENT, MUTED, RULE, Figure, error_bars, figure, label, named_rows, opens


def outside_scatter(points: Sequence[StatePoint]) -> Figure:
    """Each state's value against the value fitted from ratings and aspects. The line is a perfect fit."""
    fitted, values = [point.aspects_fitted for point in points], [point.value for point in points]
    trace = {
        "type": "scatter",
        "mode": "markers+text",
        "x": fitted,
        "y": values,
        "text": _uncrowded([point.state for point in points], fitted, values),
        "textposition": "top center",
        "textfont": {"size": 10, "color": MUTED},
        "cliponaxis": False,
        "marker": {"color": ACCENT, "size": 7},
        "hoverinfo": "text",
        "hovertext": [
            f"<b>{point.name}</b><br>Measured {significant(point.value)}<br>"
            f"Fitted {significant(point.aspects_fitted)}<br>{counted(point.reviews, 'review')}"
            for point in points
        ],
        "customdata": [opens(state=point.state) for point in points],
    }
    if points[0].standard_error is not None:
        reaches = [Z * (point.standard_error or 0) for point in points]
        trace["error_y"] = {"array": reaches, "color": RULE, "thickness": 1, "width": 0}
    ends = {"x0": min(fitted), "y0": min(fitted), "x1": max(fitted), "y1": max(fitted)}
    return figure(
        [trace],
        height=420,
        xaxis={"title": {"text": "Fitted from ratings and aspects"}, "zeroline": False},
        yaxis={"title": {"text": label(points[0].measure, 50)}, "zeroline": False},
        shapes=[{"type": "line", **ends, "layer": "below", "line": {"color": RULE, "width": 1.5, "dash": "dot"}}],
    )


def _uncrowded(names: Sequence[str], across: Sequence[float], up: Sequence[float]) -> list[str]:
    """Each name, or nothing where it would cover a point or an earlier name."""
    width, height = 0.045 * (max(across) - min(across)), 0.045 * (max(up) - min(up))
    taken, shown = list(zip(across, up, strict=True)), []
    for name, x, y in zip(names, across, up, strict=True):
        free = not any(abs(x - left) < width and abs(y + height - top) < 0.9 * height for left, top in taken)
        taken += [(x, y + height)] * free
        shown.append(name * free)
    return shown


def coefficient_chart(coefficients: Sequence[Coefficient]) -> Figure:
    rows = [row for row in coefficients if row.model == "aspects" and row.deviation is not None]
    values = [row.estimate for row in rows]
    trace = {
        "type": "scatter",
        "mode": "markers",
        "x": values,
        "y": list(range(len(rows))),
        "marker": {"color": [ACCENT if row.p_value < 0.05 else MUTED for row in rows], "size": 8},
        "error_x": error_bars(values, [row.low for row in rows], [row.high for row in rows], RULE),
        "hoverinfo": "text",
        "hovertext": [
            f"<b>{label(row.predictor)}</b><br>{significant(row.estimate)} "
            f"({significant(row.low)} to {significant(row.high)})"
            for row in rows
        ],
        "customdata": [opens(topic=row.topic) for row in rows],
    }
    names = [row.predictor.removesuffix(" share") for row in rows]
    return figure(
        [trace],
        height=max(420, 90 + 26 * len(rows)),
        xaxis={"title": {"text": "Change per standard deviation"}},
        yaxis=named_rows(names),
    )
