"""One topic and measure as a map of US states or of countries."""

import json
from functools import cache
from statistics import median

import polars as pl

from ...engine.reading.countries import three_letter_codes
from ...engine.reading.states import STATE_NAMES, TERRITORIES
from ...engine.reports.grouping import Measure
from ...engine.reports.segments import SegmentEstimate, SegmentReport
from ..assets import assets
from .segments import GREY, LOOKS, figures_of, pointing, select
from .theme import INK, Figure, Trace, figure

OUTLINES = {"state": "usa_110m", "country": "world_110m"}
"""For each column that can be mapped, Plotly's name for its outlines, which is also that of their static file."""
BORDER = {"color": "#8d919b", "width": 0.5}
_WORLD = {
    "projection": {"type": "natural earth"},
    "showframe": False,
    "showcoastlines": False,
    "showland": True,
    "landcolor": "#eeeff2",
    "showcountries": True,
    "countrycolor": "#fff",
}


def best_mapped(reviews: pl.DataFrame) -> str | None:
    """The column with the most reviews outside its largest place. None if neither has two places."""
    spread = {column: reviews[column].drop_nulls().unique_counts().sort()[:-1].sum() for column in OUTLINES}
    best = max(spread, key=spread.__getitem__)
    return best if spread[best] else None


@cache
def _too_small_to_draw() -> frozenset[str]:
    """The countries that have only a centre in the file of outlines, by three-letter code."""
    countries = json.loads(assets()[OUTLINES["country"] + ".json"])["objects"]["countries"]["geometries"]
    return frozenset(country["id"] for country in countries if not country["arcs"])


def place_map(report: SegmentReport, topic: str | None, measure: Measure) -> Figure:
    """A map of countries shows the part of the world that has reviews, and a very small country as a dot."""
    rows, overall = select(report, topic, measure)
    of_states = report.column == "state"
    if of_states:
        rows = [row for row in rows if row.segment not in TERRITORIES]
    codes = {row.segment: row.segment if of_states else three_letter_codes()[row.segment] for row in rows}
    dots = set() if of_states else {code for code in codes if codes[code] in _too_small_to_draw()}

    def places(kind: str, rows: list[SegmentEstimate], **more: object) -> Trace:
        where = {"locationmode": "USA-states" if of_states else "ISO-3", "locations": [codes[r.segment] for r in rows]}
        return {"type": kind, **where, **pointing(report, rows), "showlegend": False, **more}

    def grey(trace: Trace) -> Trace:
        flat = {"z": [0] * len(trace["locations"]), "colorscale": [[0, GREY], [1, GREY]], "showscale": False}
        return trace | flat | {"marker": {"line": {"color": "#fff", "width": 0.75}}}

    def outlined(rows: list[SegmentEstimate]) -> list[SegmentEstimate]:
        return [row for row in rows if row.segment not in dots]

    def dotted(rows: list[SegmentEstimate]) -> list[SegmentEstimate]:
        return [row for row in rows if row.segment in dots]

    shown, too_few = [row for row in rows if not row.too_few], [row for row in rows if row.too_few]
    unseen = sorted(set(STATE_NAMES) - TERRITORIES - set(codes)) if of_states else []
    no_reviews = {"locations": unseen, "hovertext": [f"<b>{STATE_NAMES[code]}</b><br>No reviews" for code in unseen]}
    traces = [
        grey(places("choropleth", [], **no_reviews, customdata=[None] * len(unseen))),
        grey(places("choropleth", outlined(too_few))),
        places("scattergeo", dotted(too_few), mode="markers", marker={"size": 5, "color": GREY}),
    ]
    layout: Trace = {"geo": {"scope": "usa"} if of_states else _WORLD | {"fitbounds": "locations"}}
    if shown and overall:
        layout["coloraxis"] = _colours(shown, overall.estimate, measure)
        marked = [row for row in shown if row.differs]
        arrows = ["triangle-up" if row.differs == "higher" else "triangle-down" for row in marked]
        arrow = {"symbol": arrows, "size": 11 if of_states else 9, "color": INK, "line": {"color": "#fff", "width": 1}}
        dot = {"size": 8, "color": figures_of(dotted(shown))[0], "coloraxis": "coloraxis", "line": BORDER}
        shades = {"z": figures_of(outlined(shown))[0], "coloraxis": "coloraxis", "marker": {"line": BORDER}}
        traces += [
            places("choropleth", outlined(shown), **shades),
            places("scattergeo", dotted(shown), mode="markers", marker=dot),
            places("scattergeo", marked, mode="markers", marker=arrow),
        ]
    traces = [trace for trace in traces if trace["locations"]]
    return figure(traces, height=420 if of_states else 540, margin={"l": 0, "r": 0, "t": 0, "b": 56}, **layout)


def _colours(rows: list[SegmentEstimate], centre: float, measure: Measure) -> Trace:
    """Colours are centred on the overall figure, and reach at least as far as a typical place's interval."""
    look, (values, lows, highs) = LOOKS[measure], figures_of(rows)
    typical = median(high - low for low, high in zip(lows, highs, strict=True)) / 2
    reach = max(typical, 1e-3, *(abs(value - centre) for value in values))
    ticks = [centre - 0.95 * reach, centre, centre + 0.95 * reach]
    if measure not in ("sentiment", "rating"):
        ticks = [min(max(tick, 0), 1) for tick in ticks]
    bar = {"orientation": "h", "y": 0, "yanchor": "top", "len": 0.7, "thickness": 10, "outlinewidth": 0}
    # An end that was cut at 0% or 100% may lie so near the centre that their labels would collide.
    labels = {tick: look.show(tick) for tick in ticks if abs(tick - centre) > 0.6 * reach}
    labels[centre] = f"Overall {look.show(centre)}"
    bar |= {"tickvals": list(labels), "ticktext": list(labels.values()), "tickangle": 0}
    scale = [[k / 4, shade] for k, shade in enumerate(look.colours)]
    return {"cmin": centre - reach, "cmax": centre + reach, "colorscale": scale, "colorbar": bar}
