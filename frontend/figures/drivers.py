"""What complaints and praise are worth in stars."""

from collections.abc import Sequence

from ...engine.analyses.drivers import Driver
from ...engine.analyses.overview import Priority
from ..formats import number, percent, signed
from .theme import INK, KIND_COLOURS, Figure, colour, error_bars, figure, label, named_rows, opens

KIND_NAMES = {"complaint": "Complaint", "praise": "Praise", "share": "10 points more of the review"}
_SHIFTS = {"complaint": -0.19, "praise": 0.19, "share": 0}
PRIORITIES = 6
"""How many the chart shows. More would crowd its labels."""
_LABEL_PLACES = {"middle right": (1, 0), "middle left": (-1, 0), "top right": (1, 1), "bottom right": (1, -1)}


def driver_chart(drivers: Sequence[Driver]) -> Figure:
    """One row per topic, ranked by what its complaints cost in all. Bars on thin evidence are pale and come last."""
    ranked = sorted(drivers, key=lambda one: (one.kind == "praise", not one.supported, one.stars * one.reach))
    names = {driver.topic: driver.name for driver in ranked}
    row = {topic: place for place, topic in enumerate(names)}
    traces = []
    for kind, name in KIND_NAMES.items():
        if not (bars := [driver for driver in ranked if driver.kind == kind]):
            continue
        stars, whole = [bar.stars for bar in bars], "words" if kind == "share" else "reviews"
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "name": name,
                "x": stars,
                "y": [row[bar.topic] + _SHIFTS[kind] for bar in bars],
                "width": 0.6 if kind == "share" else 0.36,
                "marker": {"color": KIND_COLOURS[kind], "opacity": [0.9 if bar.supported else 0.3 for bar in bars]},
                "error_x": error_bars(stars, [bar.low for bar in bars], [bar.high for bar in bars]),
                "hoverinfo": "text",
                "hovertext": [
                    f"<b>{label(bar.name)}</b><br>{name}: {signed(bar.stars)} stars<br>"
                    f"95% interval {signed(bar.low)} to {signed(bar.high)}<br>{percent(bar.reach)} of {whole}"
                    for bar in bars
                ],
                "customdata": [opens(topic=bar.topic, polarity=None if kind == "share" else kind) for bar in bars],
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


def priority_chart(priorities: Sequence[Priority], polarity: str | None) -> Figure:
    """Reach against stars lost. `polarity` is None where the drivers are shares and not complaints."""
    priorities = priorities[:PRIORITIES]
    reach = [point.reach for point in priorities]
    lost = [-point.stars for point in priorities]
    right = 1.35 * max(reach) or 1
    top = 1.12 * max(-point.low for point in priorities)
    places = _label_places([(x / right, y / top, len(p.name)) for x, y, p in zip(reach, lost, priorities, strict=True)])
    whole = "reviews" if polarity else "words"
    most = max(point.gain for point in priorities) or 1
    trace = {
        "type": "scatter",
        "mode": "markers+text",
        "x": reach,
        "y": lost,
        "text": [label(point.name, 18) if place else "" for point, place in zip(priorities, places, strict=True)],
        "textposition": [place or "top right" for place in places],
        "textfont": {"color": INK, "size": 12},
        "cliponaxis": False,
        "marker": {
            "color": [colour(point.colour) for point in priorities],
            "size": [7 + 13 * max(point.gain / most, 0) ** 0.5 for point in priorities],
            "opacity": 1,
            "line": {"color": "#fff", "width": 1.5},
        },
        "error_y": error_bars(lost, [-p.high for p in priorities], [-p.low for p in priorities], "#c4c6cf"),
        "hoverinfo": "text",
        "hovertext": [
            f"<b>{label(point.name)}</b><br>{percent(point.reach)} of {whole}<br>"
            f"{number(-point.stars)} stars lost ({number(-point.high)} to {number(-point.low)})"
            for point in priorities
        ],
        "customdata": [opens(topic=point.topic, polarity=polarity) for point in priorities],
    }
    across = "Reviews that complain" if polarity else "Share of the words"
    return figure(
        [trace],
        height=330,
        xaxis={"title": {"text": across}, "tickformat": "~%", "range": [0, right]},
        yaxis={"title": {"text": "Stars lost" if polarity else "Stars lost per 10 points"}, "range": [0, top]},
    )


def _label_places(points: Sequence[tuple[float, float, int]]) -> list[str | None]:
    """For each (x, y, characters), in the unit square, the first side that covers no earlier label or any point."""
    taken = [(x - 0.008, y - 0.012, x + 0.008, y + 0.012) for x, y, _ in points]
    places: list[str | None] = []
    for x, y, characters in points:
        places.append(None)
        for place, (across, up) in _LABEL_PLACES.items():
            left, right = sorted((x + across * 0.015, x + across * (0.02 + 0.021 * min(characters, 18))))
            bottom, top = y + up * 0.045 - 0.03, y + up * 0.045 + 0.03
            covers = any(left < r and right > lf and bottom < t and top > b for lf, b, r, t in taken)
            if left >= 0 and right <= 1.06 and bottom >= 0 and not covers:
                taken.append((left, bottom, right, top))
                places[-1] = place
                break
    return places
