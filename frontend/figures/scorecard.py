"""The colours of the Scorecard. It is a table and no chart, so that it sorts, prints and can be read aloud."""

import numpy as np

from ...engine.reports.scorecards.heat_map import Scorecard

LEAST_SCALE = 0.03
"""In stars a review, or in reach without ratings. Smaller differences stay pale even where they are the largest."""


def heat(report: Scorecard) -> dict[tuple[str, str], float]:
    """By segment and column, how much more the cell loses than all segments do: from -1, far less, to 1."""
    columns = {column.id: column for column in report.columns}
    excess = {
        (cell.segment, cell.id): (cell.reach.value - columns[cell.id].reach) * (columns[cell.id].cost or 1)
        for cell in report.cells
    }
    scale = max(LEAST_SCALE, float(np.quantile(np.abs([0, *excess.values()]), 0.97)))
    return {key: float(np.clip(value / scale, -1, 1)) for key, value in excess.items()}
