"""Fits of one dataset, judged on the reviews that all of them held out."""

from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from ..core.arrays import Array
from ..core.record import Record
from ..core.report import Estimate, Report
from ..core.settings import DEFAULT_ENCODER
from ..result.fit import Fit
from ..result.topic_predictions import predict_from_topics
from ..stats import design_effects
from ..stats.intervals import all_together, normal_interval
from ..stats.pooling import Clusters, codes


class FitRow(BaseModel):
    fit: str
    model: str
    topics: int
    settings: list[str] = Field(description="How it differs from a default fit.", examples=[["seed: 3"]])
    verdict: str
    sampling_seconds: float
    rmse: float | None = Field(description="Of the ratings predicted from the whole text.")
    r2: float | None
    rmse_gap: Estimate | None = Field(description="Its error minus the best fit's, paired by review.")
    topics_rmse: float | None = Field(description="Of the ratings predicted from the topics and effects alone.")
    topics_r2: float | None
    topics_rmse_gap: Estimate | None


class FitComparison(Report):
    reviews: int = Field(description="Rated reviews that every fit which predicts ratings held out.")
    baseline_rmse: float | None = Field(description="The error of guessing their mean rating.")
    fits: list[FitRow]


def held_out(fit: Fit) -> pl.DataFrame:
    """The id, rating, item and predicted ratings of each rated review that the fit never learned from."""
    table = fit.reviews.select("id", "rating", "item", "held_out")
    table = table.with_columns(predicted=fit.annotations.predicted, from_topics=predict_from_topics(fit))
    return table.filter("held_out", pl.col("predicted").is_not_nan()).drop("held_out").drop_nulls("rating")


def side_by_side(fits: Mapping[str, Fit] | Iterable[tuple[str, Fit]]) -> FitComparison:
    """Each named fit's error in predicting the same held-out ratings. Only one fit need be in memory at a time."""
    kept = {name: (fit.record, held_out(fit)) for name, fit in (fits.items() if isinstance(fits, Mapping) else fits)}
    tables = {name: table for name, (_, table) in kept.items() if table.height}
    common = pl.DataFrame(schema={"id": pl.String, "rating": pl.Float64, "item": pl.String})
    for at, table in enumerate(tables.values()):
        common = common.join(table, on=["id", "rating"], how="semi") if at else table.drop("predicted", "from_topics")
    common = common.sort("id")
    ratings = common["rating"].to_numpy()
    clusters = all_together(codes(common["item"])[0], np.ones(len(ratings), bool))
    tested = {name: table.join(common, on="id", how="semi").sort("id") for name, table in tables.items()}

    def scores(column: str, prefix: str) -> dict[str, dict[str, object]]:
        errors = {name: (table[column].to_numpy() - ratings) ** 2 for name, table in tested.items()}
        errors = {name: error for name, error in errors.items() if len(error) and not np.isnan(error).any()}
        best = min(errors.values(), key=np.mean, default=ratings)
        return {
            name: {
                f"{prefix}rmse": None if error is None else error.mean() ** 0.5,
                f"{prefix}r2": None if error is None or not ratings.var() else 1 - error.mean() / ratings.var(),
                f"{prefix}rmse_gap": None if error is None or len(ratings) < 2 else _gap(error, best, clusters),
            }
            for name in kept
            for error in [errors.get(name)]
        }

    of_text, of_topics = scores("predicted", ""), scores("from_topics", "topics_")
    rows = [
        FitRow(
            fit=name,
            model=record.settings.model,
            topics=len(record.topics),
            settings=_settings(record),
            verdict=record.verdict.level,
            sampling_seconds=record.sampling_seconds,
            **of_text[name] | of_topics[name],
        )
        for name, (record, _) in kept.items()
    ]
    return FitComparison(reviews=len(ratings), baseline_rmse=ratings.std() if len(ratings) else None, fits=rows)


def _settings(record: Record) -> list[str]:
    """In words. The aspects and the encoder are those that the fit ended up with, even if it chose them itself."""
    chosen = record.settings.model_dump(exclude_defaults=True, exclude={"model", "aspects", "encoder"})
    aspects = f"{record.pack} pack" if record.pack else ", ".join(one.name for one in record.topics if one.is_aspect)
    encoder = {None: ["words alone"], DEFAULT_ENCODER: []}.get(record.encoder, [f"encoder: {record.encoder}"])
    others = [f"{name.replace('_', ' ')}: {value}" for name, value in chosen.items()]
    return [f"aspects: {aspects or 'none'}", *encoder, *others]


def _gap(squared: Array, best: Array, clusters: Clusters) -> Estimate:
    """The difference of two root mean squares is the mean difference of squares over the sum of the roots."""
    differences = (squared - best) / (squared.mean() ** 0.5 + best.mean() ** 0.5 or 1)
    effect = design_effects.of_means(clusters, differences[:, None])[0, 0]
    return normal_interval(differences.mean(), effect * differences.var(ddof=1) / len(best))
