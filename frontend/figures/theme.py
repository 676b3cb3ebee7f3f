"""What every figure shares. Figures are Plotly's plain JSON: its Python classes take longer than a page may."""

import html
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

Figure = dict[str, Any]
Trace = dict[str, Any]

INK = "#1d2433"
MUTED = "#5d6575"
GRID = "#eceae4"
RULE = "#b9b7b0"
ACCENT = "#3d4db7"
PRAISE = "#15796b"
COMPLAINT = "#bf432d"
KIND_COLOURS = {"complaint": COMPLAINT, "praise": PRAISE, "share": ACCENT}
SEQUENTIAL = [[0, "#eef0fa"], [0.5, "#8f9bdd"], [1, "#28348a"]]
PALETTE = (
    *("#4560c4", "#e08a1e", "#2a9d8f", "#c2528b", "#7a5bc7", "#6a9a2f", "#3aa0d8", "#a8683a", "#d4574e", "#56708a"),
    *("#b59b12", "#23687a", "#e285b4", "#8c3f63", "#8f9be0", "#3f7a4a", "#e8a379", "#63c2b0", "#9a8f7c", "#2e3a78"),
    *("#a9c25d", "#9c2f2f", "#b276c9", "#7fb8e6", "#6b4a2b", "#e6c34f", "#4d4d57", "#d96fd0", "#1f9e55", "#b8a9d6"),
)
FONT = "Inter, system-ui, sans-serif"

_AXIS = {
    "gridcolor": GRID,
    "zerolinecolor": RULE,
    "automargin": True,
    "fixedrange": True,
    "ticklabelstandoff": 6,
    "title": {"font": {"size": 12, "color": MUTED}, "standoff": 12},
    "tickfont": {"color": MUTED},
}
_THEME = {
    "font": {"family": FONT, "size": 12, "color": INK},
    "paper_bgcolor": "#fff",
    "plot_bgcolor": "#fff",
    "colorway": PALETTE,
    "margin": {"l": 8, "r": 16, "t": 12, "b": 8},
    "xaxis": _AXIS,
    "yaxis": _AXIS,
    "dragmode": False,
    "hovermode": "closest",
    "barcornerradius": 3,
    "hoverlabel": {"bgcolor": INK, "bordercolor": INK, "font": {"family": FONT, "color": "#fff"}, "align": "left"},
    "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
    "geo": {"bgcolor": "#fff", "showlakes": False, "landcolor": "#f1f0ec", "subunitcolor": "#fff"},
}


def figure(traces: Sequence[Trace], height: int = 360, **layout: Any) -> Figure:
    return {"data": list(traces), "layout": {"template": {"layout": _THEME}, "height": height, **layout}}


def label(text: str, limit: int | None = None) -> str:
    """Users' text for a figure, cut to `limit` characters. Plotly would read it as HTML and as a template."""
    if limit and len(text) > limit:
        text = text[: limit - 1].rstrip() + "…"
    return html.escape(text, quote=False).replace("%{", "&#37;{")


def colour(place: int) -> str:
    return PALETTE[place % len(PALETTE)]


def faded(hex_colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(hex_colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def opens(*pairs: tuple[str, str], **query: object) -> str:
    """A point's `customdata`: the query of the sentences that a click on it opens."""
    return urlencode([*pairs, *((name, value) for name, value in query.items() if value is not None)], doseq=True)


def error_bars(values: Sequence[float], lows: Sequence[float], highs: Sequence[float], color: str = INK) -> Trace:
    return {
        "array": [high - value for value, high in zip(values, highs, strict=True)],
        "arrayminus": [value - low for value, low in zip(values, lows, strict=True)],
        "color": color,
        "thickness": 1.25,
        "width": 3,
    }


def named_rows(names: Sequence[str], striped: bool = False) -> Trace:
    """A y axis with row k at height k, top down. Categories would merge two rows of the same name.

    `striped` rules a line between the rows, for those that hold several marks.
    """
    between = {"minor": {"tickvals": [k + 0.5 for k in range(len(names) - 1)], "showgrid": True, "gridcolor": GRID}}
    return (between if striped else {}) | {
        "tickvals": list(range(len(names))),
        "ticktext": [label(name, 48) for name in names],
        "range": [len(names) - 0.4, -0.6],
        "showgrid": False,
        "zeroline": False,
        "tickfont": {"color": INK, "size": 13},
    }
