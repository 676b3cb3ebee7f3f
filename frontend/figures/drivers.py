"""What complaints and praise are worth in stars."""

from collections.abc import Sequence

from ...engine.core.effect_kinds import KINDS, EffectKind
from ...engine.core.formats import number, percent, signed
from ...engine.reports.drivers import Driver
from ...engine.reports.priorities import Priority
from .theme import INK, KIND_COLOURS, Figure, colour, error_bars, figure, label, named_rows, opens

_SHIFTS = {"complaint": -0.19, "praise": 0.19, None: 0}
"""Each bar's vertical offset, by polarity. A complaint and a praise share their topic's row; any other bar fills it."""
PRIORITIES = 6
"""How many priorities the chart shows. More would crowd its labels."""
_BESIDE = {(1, 0): "middle right", (-1, 0): "middle left", (1, 1): "top right", (1, -1): "bottom right"}
"""Plotly's names for the places next to a point, each as a side and a number of steps up."""
_AWAY = [(across, up) for steps in (3, 5, 7) for up in (-steps, steps) for across in (1, -1)]
"""Places that need a line to their point."""


def driver_chart(drivers: Sequence[Driver]) -> Figure:
    """One row per topic, ranked by what its complaints cost in all. Bars on thin evidence are pale and come last."""
    ranked = sorted(drivers, key=lambda one: (not KINDS[one.kind].can_cost, not one.supported, one.stars * one.reach))
    names = {driver.topic: driver.name for driver in ranked}
    row = {topic: place for place, topic in enumerate(names)}
    traces = []
    for kind in KINDS.values():
        if not (bars := [driver for driver in ranked if driver.kind == kind.name]):
            continue
        stars = [bar.stars for bar in bars]
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "name": kind.title,
                "x": stars,
                "y": [row[bar.topic] + _SHIFTS[kind.polarity] for bar in bars],
                "width": 0.36 if kind.polarity else 0.6,
                "marker": {
                    "color": KIND_COLOURS[kind.name],
                    "opacity": [0.9 if bar.supported else 0.3 for bar in bars],
                },
                "error_x": error_bars(stars, [bar.low for bar in bars], [bar.high for bar in bars]),
                "hoverinfo": "text",
                "hovertext": [
                    f"<b>{label(bar.name)}</b><br>{kind.title}: {signed(bar.stars)} stars<br>"
                    f"95% interval {signed(bar.low)} to {signed(bar.high)}<br>{percent(bar.reach)} of {kind.whole}"
                    for bar in bars
                ],
                "customdata": [opens(topic=bar.topic, polarity=kind.polarity) for bar in bars],
            }
        )
    # An interval on thin evidence may run off the chart: it would squeeze every other bar.
    ends = [
        0,
        *(one.stars for one in drivers),
        *(end for one in drivers if one.supported for end in (one.low, one.high)),
    ]
    margin = 0.05 * (max(ends) - min(ends)) or 1
    return figure(
        traces,
        height=100 + 36 * len(names),
        barmode="overlay",
        showlegend=True,
        xaxis={"title": {"text": "Effect on the rating, in stars"}, "range": [min(ends) - margin, max(ends) + margin]},
        yaxis=named_rows(list(names.values()), striped=True),
    )


def priority_chart(priorities: Sequence[Priority], kind: EffectKind, period: Sequence[tuple[str, str]] = ()) -> Figure:
    """Reach against stars lost. The larger a point, the more it costs in all. `period` filters its sentences."""
    priorities = priorities[:PRIORITIES]
    reach = [point.reach for point in priorities]
    lost = [-point.stars for point in priorities]
    right = 1.35 * max(reach) or 1
    top = 1.12 * max(-point.low for point in priorities)
    places = _label_places([(x / right, y / top, len(p.name)) for x, y, p in zip(reach, lost, priorities, strict=True)])
    most = max(x * y for x, y in zip(reach, lost, strict=True)) or 1
    trace = {
        "type": "scatter",
        "mode": "markers+text",
        "x": reach,
        "y": lost,
        "text": [label(point.name, 18) if at in _BESIDE else "" for point, at in zip(priorities, places, strict=True)],
        "textposition": [_BESIDE.get(place, "top right") for place in places],
        "textfont": {"color": INK, "size": 12},
        "cliponaxis": False,
        "marker": {
            "color": [colour(point.colour) for point in priorities],
            "size": [7 + 13 * (x * y / most) ** 0.5 for x, y in zip(reach, lost, strict=True)],
            "opacity": 1,
            "line": {"color": "#fff", "width": 1.5},
        },
        "error_y": error_bars(lost, [-p.high for p in priorities], [-p.low for p in priorities], "#c4c6cf"),
        "hoverinfo": "text",
        "hovertext": [
            f"<b>{label(point.name)}</b><br>{percent(point.reach)} of {kind.whole}<br>"
            f"{number(-point.stars)} stars lost ({number(-point.high)} to {number(-point.low)})"
            for point in priorities
        ],
        "customdata": [opens(*period, topic=point.topic, polarity=kind.polarity) for point in priorities],
    }
    return figure(
        [trace],
        height=330,
        annotations=[
            _pointer(point, *place) for point, place in zip(priorities, places, strict=True) if place not in _BESIDE
        ],
        xaxis={"title": {"text": kind.reach_title}, "tickformat": "~%", "range": [0, right]},
        yaxis={"title": {"text": kind.loss_title}, "range": [0, top]},
    )


def _pointer(point: Priority, across: int, up: int) -> dict[str, object]:
    return {
        "x": point.reach,
        "y": -point.stars,
        "text": label(point.name, 18),
        "font": {"color": INK, "size": 12},
        "xanchor": "left" if across > 0 else "right",
        "ax": 14 * across,
        "ay": -12 * up,
        "arrowhead": 0,
        "arrowwidth": 1,
        "arrowcolor": colour(point.colour),
        "standoff": 5,
    }


def _label_places(points: Sequence[tuple[float, float, int]]) -> list[tuple[int, int]]:
    """For each (x, y, characters), in the unit square, the nearest place that covers no earlier label or any point."""
    taken = [(x - 0.008, y - 0.012, x + 0.008, y + 0.012) for x, y, _ in points]
    places = []
    for x, y, characters in points:
        boxes, faults = {}, {}
        for across, up in (*_BESIDE, *_AWAY):
            left, right = sorted((x + across * 0.015, x + across * (0.02 + 0.021 * min(characters, 18))))
            bottom, top = y + up * 0.045 - 0.03, y + up * 0.045 + 0.03
            covered = sum(left < r and right > lf and bottom < t and top > b for lf, b, r, t in taken)
            boxes[across, up] = left, bottom, right, top
            faults[across, up] = left < 0 or right > 1.06 or bottom < 0 or top > 1.03, covered
        places.append(min(faults, key=faults.__getitem__))
        taken.append(boxes[places[-1]])
    return places
