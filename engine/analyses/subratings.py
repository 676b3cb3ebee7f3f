"""Each item's sub-rating profile, and how well each method predicts sub-ratings."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from ..arrays import Array
from ..errors import InputError
from ..text.tokens import tokenise
from .report import Estimate, Report
from .subrating_baselines import paper_split, related_topics
from .subrating_model import METHODS, SubratingModel, fit_subratings, subrating_values

if TYPE_CHECKING:
    from ..result import Fit

Basis = Literal["given", "partly estimated", "estimated", "implied"]


class Subrating(BaseModel):
    id: str
    name: str
    lowest: float
    highest: float
    topic: str | None = Field(description="The topic whose sentences bear on it.")


class ProfileScore(BaseModel):
    item: str | None = Field(description="Null for all reviews together.")
    reviews: int
    subrating: str
    score: Estimate
    basis: Basis
    given: int = Field(description="Reviews whose writer gave this sub-rating.")
    estimated: int = Field(description="Reviews for which it is estimated or implied.")


class MethodError(BaseModel):
    subrating: str
    method: str
    reviews: int
    rmse: float


class SubratingReport(Report):
    implied: bool = Field(description="The reviews have no sub-ratings, so scores come from sentiment alone.")
    items: int = Field(description="All items, of which the most reviewed are listed.")
    split: Literal["held-out", "paper"]
    subratings: list[Subrating]
    profiles: list[ProfileScore]
    errors: list[MethodError] = Field(description="On test reviews. For the held-out split, filters do not apply.")


def subratings(
    fit: "Fit", limit: Annotated[int, Field(ge=1, le=100_000)] = 50, split: Literal["held-out", "paper"] = "held-out"
) -> SubratingReport:
    """Sub-rating profiles of the most reviewed items, with missing values estimated, and each method's error.

    `split=paper` measures the errors afresh on Yenugula's split of each item's reviews.
    """
    model = fit.scorer.subratings
    assert model is not None
    topics = fit.record.topics
    shown = {topic.id: topic.name for topic in topics if not topic.hidden and not topic.restates_verdict}
    items = fit.reviews["item"].drop_nulls().value_counts().sort("count", "item", descending=[True, False])
    given = subrating_values(fit.reviews, model.names)
    columns = []
    profiles: list[ProfileScore] = []
    for k, name in enumerate(model.names):
        if model.implied and name not in shown:
            continue
        related = [topics[t].id for t in related_topics(name, topics)]
        topic = name if model.implied else related[0] if len(related) < len(topics) else None
        lowest, highest = model.bounds[:, k]
        column = Subrating(
            id=name, name=shown[name] if model.implied else name, lowest=lowest, highest=highest, topic=topic
        )
        error = 0.0 if model.implied else float(np.nan_to_num(model.errors[METHODS.index("whystars"), k]))
        scores = _scores(fit.reviews, given[:, k], fit.annotations.subratings[:, k])
        profiles += _profile(scores, items.head(limit), column, error, model.implied)
        columns.append(column)
    return SubratingReport(
        implied=model.implied,
        items=items.height,
        split=split,
        subratings=columns,
        profiles=sorted(profiles, key=lambda row: (row.item is not None, -row.reviews, row.item)),
        errors=[] if model.implied else list(_errors(model if split == "held-out" else _on_paper_split(fit, given))),
    )


def _scores(reviews: pl.DataFrame, given: Array, estimates: Array) -> pl.DataFrame:
    missing = np.isnan(given)
    return reviews.select("item").with_columns(
        score=pl.Series(np.where(missing, estimates, given), nan_to_null=True), given=~missing
    )


def _profile(
    scores: pl.DataFrame, items: pl.DataFrame, column: Subrating, error: float, implied: bool
) -> Iterator[ProfileScore]:
    """The interval allows for the spread of the item's reviews and for the error of each estimate.

    One review's worth of the dataset's spread is mixed in, so an item with one review has a wide interval.
    """
    score = pl.col("score")
    figures = (pl.len(), score.count().alias("n"), pl.col("given").sum(), score.mean(), score.var(0).alias("spread"))
    overall = scores.select(pl.lit(None, pl.String).alias("item"), *figures)
    pooled = overall["spread"][0] or ((column.highest - column.lowest) / 4) ** 2
    by_item = scores.join(items, "item", "semi").group_by("item").agg(figures)
    for item, reviews, n, given, mean, spread in pl.concat([overall, by_item]).filter(pl.col("n") > 0).iter_rows():
        margin = 1.96 * (n * spread + pooled + (n - given) * error**2) ** 0.5 / n
        yield ProfileScore(
            item=item,
            reviews=reviews,
            subrating=column.id,
            score=Estimate(
                value=mean,
                low=min(mean, max(column.lowest, mean - margin)),
                high=max(mean, min(column.highest, mean + margin)),
            ),
            basis="implied" if implied else "given" if given == n else "partly estimated" if given else "estimated",
            given=given,
            estimated=n - given,
        )


def _on_paper_split(fit: "Fit", given: Array) -> SubratingModel:
    validation, test = paper_split(fit.reviews, given)
    if not test.any() or np.isnan(given[~validation & ~test]).all():
        raise InputError("The paper's split needs items with over five sub-rated reviews. Use the held-out split.")
    table = fit.reviews.with_columns(held_out=test)
    return fit_subratings(
        table, tokenise(table["text"]), fit.annotations, fit.record.topics, fit.record.scale, validation
    )


def _errors(model: SubratingModel) -> Iterator[MethodError]:
    for (k, m), rmse in np.ndenumerate(model.errors.T):
        if not np.isnan(rmse):
            yield MethodError(subrating=model.names[k], method=METHODS[m], reviews=model.tested[k], rmse=rmse)
