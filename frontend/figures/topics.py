"""How often each topic comes up, and in what mood."""

from collections.abc import Sequence

from ...engine.core.formats import percent
from ...engine.reports.topics import TopicRow
from .theme import COMPLAINT, MUTED, PRAISE, Figure, figure, label, named_rows, opens


def topic_chart(topics: Sequence[TopicRow]) -> Figure:
    """General remarks, which give no reason for a rating, come last, under their own heading."""
    rows = sorted(
        (one for one in topics if not one.hidden), key=lambda one: (one.restates_verdict, -(one.mention or 0))
    )
    reasons = sum(not row.restates_verdict for row in rows)
    divided = 0 < reasons < len(rows)
    names = [row.name for row in rows]
    names[reasons:reasons] = [""] * divided
    heading = {"text": "General remarks", "x": 0, "y": reasons, "xanchor": "left", "xshift": 4, "showarrow": False}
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
            "y": [k + (divided and k >= reasons) for k in range(len(rows))],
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
        height=100 + 25 * len(names),
        barmode="overlay",
        barcornerradius=2,
        annotations=[heading | {"font": {"color": MUTED}}] * divided,
        xaxis={"title": {"text": "Share of reviews"}, "tickformat": "~%"},
        yaxis=named_rows(names),
    )
