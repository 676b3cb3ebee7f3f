"""How often each topic comes up, and in what mood."""

from collections.abc import Sequence

from ...engine.analyses.topics import TopicRow
from ..formats import percent
from .theme import COMPLAINT, MUTED, PRAISE, RULE, Figure, figure, label, named_rows, opens


def topic_chart(topics: Sequence[TopicRow]) -> Figure:
    """General remarks, which give no reason for a rating, come last and under a rule."""
    rows = sorted(
        (one for one in topics if not one.hidden), key=lambda one: (one.restates_verdict, -(one.mention or 0))
    )
    edge = sum(not row.restates_verdict for row in rows) - 0.5
    rule = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": edge, "y1": edge}
    words = {"text": "General remarks", "xref": "paper", "x": 1, "y": edge, "yanchor": "top", "showarrow": False}
    divided = 0 < edge < len(rows) - 1
    series = (
        ("Mentioned", None, "#dfe1ea", 0.72, -0.36, [row.mention for row in rows]),
        ("Praised", "praise", PRAISE, 0.3, -0.32, [row.praise for row in rows]),
        ("Complained about", "complaint", COMPLAINT, 0.3, 0.02, [row.complaint for row in rows]),
    )
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "x": shares,
            "y": list(range(len(rows))),
            "width": width,
            "offset": offset,
            "marker": {"color": color},
            "hoverinfo": "text",
            "hovertext": [
                f"<b>{label(row.name)}</b><br>{name} in {percent(share)} of reviews"
                for row, share in zip(rows, shares, strict=True)
            ],
            "customdata": [opens(topic=row.id, polarity=polarity) for row in rows],
        }
        for name, polarity, color, width, offset, shares in series
    ]
    return figure(
        traces,
        height=100 + 25 * len(rows),
        barmode="overlay",
        barcornerradius=2,
        shapes=[rule | {"line": {"color": RULE, "width": 1, "dash": "dot"}}] * divided,
        annotations=[words | {"font": {"color": MUTED}}] * divided,
        xaxis={"title": {"text": "Share of reviews"}, "tickformat": "~%"},
        yaxis=named_rows([row.name for row in rows]),
    )
