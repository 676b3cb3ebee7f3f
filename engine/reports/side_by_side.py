"""Fits of one dataset, judged on the reviews that all of them held out."""

from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from ..core.arrays import Array
from ..core.report import Estimate, Report
from ..result.fit import Fit
from ..stats import design_effects
from ..stats.intervals import all_together, normal_interval
from ..stats.pooling import Clusters, codes


class FitRow(BaseModel):
    fit: str
    model: str
    topics: int
    verdict: str
    sampling_seconds: float
    rmse: float | None
    r2: float | None
    rmse_gap: Estimate | None = Field(description="Its error minus the best fit's, paired by review.")


class FitComparison(Report):
    reviews: int = Field(description="Rated reviews that every fit which predicts ratings held out.")
    baseline_rmse: float | None = Field(description="The error of guessing their mean rating.")
    fits: list[FitRow]


def held_out(fit: Fit) -> pl.DataFrame:
    """The id, rating, item and predicted rating of each rated review that the fit never learned from."""
    table = fit.reviews.select("id", "rating", "item", "held_out").with_columns(predicted=fit.annotations.predicted)
    return table.filter("held_out", pl.col("predicted").is_not_nan()).drop("held_out").drop_nulls("rating")


def side_by_side(fits: Mapping[str, Fit] | Iterable[tuple[str, Fit]]) -> FitComparison:
    """Each named fit's error in predicting the same held-out ratings. Only one fit need be in memory at a time."""
    kept = {name: (fit.record, held_out(fit)) for name, fit in (fits.items() if isinstance(fits, Mapping) else fits)}
    tables = {name: table for name, (_, table) in kept.items() if table.height}
    common = pl.DataFrame(schema={"id": pl.String, "rating": pl.Float64, "item": pl.String})
    for at, table in enumerate(tables.values()):
        common = common.join(table, on=["id", "rating"], how="semi") if at else table.drop("predicted")
    common = common.sort("id")
    ratings = common["rating"].to_numpy()
    clusters = all_together(codes(common["item"])[0], np.ones(len(ratings), bool))
    errors = {
        name: (table.join(common, on="id", how="semi").sort("id")["predicted"].to_numpy() - ratings) ** 2
        for name, table in tables.items()
        if len(ratings)
    }
    best = min(errors.values(), key=np.mean, default=ratings)
    rows = []
    for name, (record, _) in kept.items():
        error = errors.get(name)
        rows.append(
            FitRow(
                fit=name,
                model=record.settings.model,
                topics=len(record.topics),
                verdict=record.verdict.level,
                sampling_seconds=record.sampling_seconds,
                rmse=None if error is None else error.mean() ** 0.5,
                r2=None if error is None or not ratings.var() else 1 - error.mean() / ratings.var(),
                rmse_gap=None if error is None or len(ratings) < 2 else _gap(error, best, clusters),
            )
        )
    return FitComparison(reviews=len(ratings), baseline_rmse=ratings.std() if len(ratings) else None, fits=rows)


def _gap(squared: Array, best: Array, clusters: Clusters) -> Estimate:
    """The difference of two root mean squares is the mean difference of squares over the sum of the roots."""
    differences = (squared - best) / (squared.mean() ** 0.5 + best.mean() ** 0.5 or 1)
    effect = design_effects.of_means(clusters, differences[:, None])[0, 0]
    return normal_interval(differences.mean(), effect * differences.var(ddof=1) / len(best))
