"""How often each topic comes up, and in what mood."""

from collections.abc import Sequence

from ...engine.analyses.topics import TopicRow
from ..formats import percent
from .theme import COMPLAINT, PRAISE, Figure, figure, label, named_rows, opens


def topic_chart(topics: Sequence[TopicRow]) -> Figure:
    rows = sorted((topic for topic in topics if not topic.hidden), key=lambda topic: -(topic.mention or 0))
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
        height=100 + 23 * len(rows),
        barmode="overlay",
        barcornerradius=2,
        xaxis={"title": {"text": "Share of reviews"}, "tickformat": "~%"},
        yaxis=named_rows([row.name for row in rows]),
    )
