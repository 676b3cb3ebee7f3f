"""A fit's F1 by aspect, and the heat map of a grid."""

from ...engine.gold.evaluation import Evaluation
from ...engine.library.grid import GridReport
from .theme import ACCENT, INK, PALETTE, RULE, SEQUENTIAL, Figure, error_bars, figure, label, named_rows, opens

MEASURES = {"accuracy": "Accuracy", "macro_f1": "Macro-F1"}


def f1_by_aspect(report: Evaluation) -> Figure:
    names = [match.aspect for match in report.matches]
    styles = {"model": (ACCENT, "circle"), "keyword match": (PALETTE[1], "diamond"), "majority label": (RULE, "square")}
    traces = []
    for place, (method, (colour, symbol)) in enumerate(styles.items()):
        scores = [row.f1 for row in report.aspects if row.method == method]
        values = [score.value for score in scores]
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": method.capitalize(),
                "x": values,
                "y": [row + 0.22 * (place - 1) for row in range(len(names))],
                "error_x": error_bars(values, [s.low for s in scores], [s.high for s in scores], colour),
                "marker": {"color": colour, "symbol": symbol, "size": 8},
                "hovertext": [f"{label(name)}, {method}: {f1:.2f}" for name, f1 in zip(names, values, strict=True)],
                "hoverinfo": "text",
                "customdata": [opens(topic=match.topics[0]) if match.topics else None for match in report.matches],
            }
        )
    xaxis = {"range": [-0.02, 1.02], "title": {"text": "F1"}}
    return figure(traces, height=110 + 48 * len(names), xaxis=xaxis, yaxis=named_rows(names, striped=True))


def grid_map(report: GridReport, seed_weight: float | None) -> Figure:
    """The training split's scores at one seed weight. All maps of a grid share one colour scale."""
    shares, words = sorted(set(report.settings.share_priors)), sorted(set(report.settings.word_priors))
    cells = {(cell.word_prior, cell.share_prior): cell for cell in report.cells if cell.seed_weight == seed_weight}
    low, high = report.cells[-1].train, report.cells[0].train
    trace = {
        "type": "heatmap",
        "z": [[cells[word, share].train if (word, share) in cells else None for share in shares] for word in words],
        "zmin": min(low, high - 0.001),
        "zmax": high,
        "colorscale": SEQUENTIAL,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "hoverongaps": False,
        "texttemplate": "%{z:.3f}",
        "hovertemplate": MEASURES[report.settings.measure] + " %{z:.3f}<extra></extra>",
    }
    outlines = [
        {
            "type": "rect",
            "x0": x - 0.5,
            "x1": x + 0.5,
            "y0": y - 0.5,
            "y1": y + 0.5,
            "line": {"color": PALETTE[1], "width": 3},
        }
        for (word, share), cell in cells.items()
        if cell.rank == 1
        for x, y in [(shares.index(share or 0), words.index(word or 0))]
    ]

    def axis(title: str, values: list[float]) -> dict[str, object]:
        ticks = {"tickvals": list(range(len(values))), "ticktext": [f"{value:g}" for value in values]}
        return {"title": {"text": title}, "showgrid": False, "zeroline": False, "tickfont": {"color": INK}, **ticks}

    axes = {"xaxis": axis("Share prior (α)", shares), "yaxis": axis("Word prior (δ)", words)}
    return figure([trace], height=130 + 44 * len(words), shapes=outlines, **axes)
