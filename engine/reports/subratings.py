"""Each item's sub-rating profile, and how well each method predicts sub-ratings."""

from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field

from ..core.arrays import Array
from ..core.errors import InputError
from ..core.report import Estimate, Report
from ..predictors.subrating_baselines import paper_split, related_topics
from ..predictors.subrating_model import METHODS, SubratingModel, fit_subratings, subrating_values
from ..result.column_codes import column_codes
from ..result.fit import Fit
from ..stats import design_effects
from ..stats.intervals import Z, all_together
from ..stats.pooling import group_sizes, known_sums, ratio

Basis = Literal["given", "partly estimated", "estimated", "implied"]


class Subrating(BaseModel):
    id: str
    name: str
    lowest: float
    highest: float
    topic: str | None = Field(description="The topic whose sentences bear on it.")


class ProfileScore(BaseModel):
    item: str | None = Field(description="Null for all the reviews that pass the filters, together.")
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
    fit: Fit, limit: Annotated[int, Field(ge=1, le=100_000)] = 50, split: Literal["held-out", "paper"] = "held-out"
) -> SubratingReport:
    """Sub-rating profiles of the most reviewed items, with missing values estimated, and each method's error.

    `split=paper` measures the errors afresh on Yenugula's split of each item's reviews.
    """
    model = fit.scorer.subratings
    assert model is not None
    topics = fit.record.topics
    shown = {topic.id: topic.name for topic in topics if not topic.hidden and not topic.restates_verdict}
    item, items = column_codes(fit.reviews, "item")
    listed = np.argsort(-group_sizes(item, len(items)), kind="stable")[:limit]
    given = subrating_values(fit.reviews, [] if model.implied else model.names)
    scores = (
        np.where(np.isnan(given), fit.annotations.subratings, given) if given.shape[1] else fit.annotations.subratings
    )
    names, tallies = [None, *(items[k] for k in listed)], _tally(scores, given, item, len(items), listed)
    columns = []
    profiles: list[ProfileScore] = []
    for k, name in enumerate(model.names):
        if model.implied and name not in shown:
            continue
        related = [name] if model.implied else [topics[t].id for t in related_topics(name, topics)]
        topic = related[0] if model.implied or len(related) < len(topics) else None
        lowest, highest = model.bounds[:, k]
        column = Subrating(
            id=name, name=shown[name] if model.implied else name, lowest=lowest, highest=highest, topic=topic
        )
        error = 0.0 if model.implied else float(np.nan_to_num(model.errors[METHODS.index("whystars"), k]))
        effect = design_effects.of_means(all_together(item, ~np.isnan(scores[:, k])), scores[:, [k]])[0, 0]
        profiles += _profile(names, tallies[:, :, k], column, error, effect, model.implied)
        columns.append(column)
    return SubratingReport(
        implied=model.implied,
        items=len(items),
        split=split,
        subratings=columns,
        profiles=sorted(profiles, key=lambda row: (row.item is not None, -row.reviews, row.item)),
        errors=[] if model.implied else list(_errors(model if split == "held-out" else _on_paper_split(fit, given))),
    )


def _tally(scores: Array, given: Array, item: Array, items: int, listed: Array) -> Array:
    """(1 + listed, 5, sub-ratings), all reviews first: counts of reviews, scores and given ones, mean and variance."""
    place = np.full(items + 1, len(listed))
    place[listed] = np.arange(len(listed))
    index, size = place[item], len(listed) + 1
    reviews = np.repeat(group_sizes(index, size)[:, None], scores.shape[1], axis=1)
    stated = known_sums(index, size, given)[0] if given.shape[1] else np.zeros_like(reviews)
    counts, sums, squares = known_sums(index, size, scores)
    parts = np.stack([reviews, counts, stated, sums, squares], axis=1)
    tallies = np.concatenate([parts.sum(0, keepdims=True), parts[:-1]])
    tallies[:, 3] = ratio(tallies[:, 3], tallies[:, 1])
    spread = ratio(tallies[:, 4], tallies[:, 1]) - tallies[:, 3] ** 2
    tallies[:, 4] = np.where(spread > 1e-9, spread, 0)
    return tallies


def _profile(
    items: list[str | None], tallies: Array, column: Subrating, error: float, design_effect: float, implied: bool
) -> Iterator[ProfileScore]:
    """The interval allows for the spread of the item's reviews and for the error of each estimate.

    One review's worth of the dataset's spread is mixed in, so an item with one review has a wide interval.
    `design_effect` widens that of all the reviews together, which come in clusters.
    """
    pooled = float(tallies[0, 4]) or ((column.highest - column.lowest) / 4) ** 2
    for item, (reviews, n, given, mean, spread) in zip(items, tallies.tolist(), strict=True):
        if not n:
            continue
        effect = design_effect if item is None else 1
        margin = Z * (effect * n * spread + pooled + (n - given) * error**2) ** 0.5 / n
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


def _on_paper_split(fit: Fit, given: Array) -> SubratingModel:
    validation, test = paper_split(fit.reviews, given)
    if not test.any() or np.isnan(given[~validation & ~test]).all():
        raise InputError("The paper's split needs items with over five sub-rated reviews. Use the held-out split.")
    table = fit.reviews.with_columns(held_out=test)
    return fit_subratings(
        table, fit.scorer.split(table["text"]).tokens, fit.annotations, fit.record.topics, fit.record.scale, validation
    )


def _errors(model: SubratingModel) -> Iterator[MethodError]:
    for (k, m), rmse in np.ndenumerate(model.errors.T):
        if not np.isnan(rmse):
            yield MethodError(subrating=model.names[k], method=METHODS[m], reviews=model.tested[k], rmse=rmse)
