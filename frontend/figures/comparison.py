"""A gap in stars, topic by topic."""

from collections.abc import Sequence

from ...engine.core.formats import signed
from ...engine.reports.comparison import SegmentComparison
from .theme import COMPLAINT, PRAISE, Figure, error_bars, figure, label, named_rows, opens


def gap_chart(report: SegmentComparison, both: Sequence[tuple[str, str]]) -> Figure | None:
    """`both` is the query of the two groups, so that a bar opens the sentences of either."""
    rows = sorted(((gap, gap.stars) for gap in report.aspects if gap.stars), key=lambda row: row[1].value)
    if not rows:
        return None
    values = [stars.value for _, stars in rows]
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": values,
        "y": list(range(len(rows))),
        "marker": {
            "color": [COMPLAINT if value < 0 else PRAISE for value in values],
            "opacity": [0.3 if stars.low <= 0 <= stars.high else 0.9 for _, stars in rows],
        },
        "error_x": error_bars(values, [stars.low for _, stars in rows], [stars.high for _, stars in rows]),
        "hoverinfo": "text",
        "hovertext": [
            f"<b>{label(gap.name)}</b><br>{signed(stars.value, 3)} stars "
            f"({signed(stars.low, 3)} to {signed(stars.high, 3)})"
            for gap, stars in rows
        ],
        "customdata": [opens(*both, topic=gap.topic) for gap, _ in rows],
    }
    return figure(
        [trace],
        height=70 + 27 * len(rows),
        bargap=0.38,
        xaxis={"title": {"text": "Part of the gap, in stars"}},
        yaxis=named_rows([gap.name for gap, _ in rows]),
    )
