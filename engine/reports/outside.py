"""Whether what reviews say tracks an outside measure from state to state, beyond what their ratings do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from pydantic import BaseModel, Field
from scipy import special

from ..core.arrays import Array
from ..core.errors import InputError
from ..core.report import Report
from ..reading.measures import MeasureSource, OutsideMeasure, read_measures
from ..reading.states import STATE_NAMES
from ..result.fit import Fit
from ..result.selection import topic_columns
from ..result.theme_view import ThemeId, focus
from ..result.topic_lookup import shown_indices
from ..stats.meta_regression import Regression, left_out_predictions, likelihood_ratio, r_squared, regress
from ..stats.pooling import GroupMeans, group_means, shrink, totals
from .grouping import Segments, measure_means, rating_means

Predictors = Literal["polarity_share", "share", "complaint", "sentiment"]
Model = Literal["ratings", "aspects"]

STATES_PER_PREDICTOR = 5
MIN_STATES = 8
CAVEAT = (
    "These are associations between states, not between people: those who wrote the reviews are not those "
    "whom the measure counts."
)


class MeasureResult(BaseModel):
    """The regression of one measure on ratings alone, against that on ratings and aspects."""

    measure: str
    standard_errors: bool = Field(description="Whether the measure has them. Without, this is least squares.")
    states: int
    predictors: int = Field(description="How many the aspects add: the test's degrees of freedom.")
    ratings_r2: float
    aspects_r2: float
    ratings_left_out_r2: float = Field(description="With each state predicted from the others. It can be negative.")
    aspects_left_out_r2: float
    ratings_log_likelihood: float
    aspects_log_likelihood: float
    ratings_between: float = Field(description="The standard deviation between states that is left unexplained.")
    aspects_between: float
    likelihood_ratio: float
    p_value: float = Field(description="Of the likelihood ratio, corrected for the small number of states.")
    chi_squared_p_value: float = Field(description="Without the correction, as in Wallace et al. (2014).")
    finding: str
    notes: list[str]


class Coefficient(BaseModel):
    """The change in the measure for one standard deviation of the predictor between states."""

    measure: str
    model: Model
    predictor: str
    topic: str | None
    estimate: float
    standard_error: float
    low: float
    high: float
    p_value: float
    deviation: float | None = Field(description="That standard deviation. Null for the intercept.")


class StatePoint(BaseModel):
    measure: str
    state: str
    name: str
    reviews: int
    value: float
    standard_error: float | None
    rating: float
    ratings_fitted: float
    aspects_fitted: float
    aspects_left_out: float = Field(description="Predicted from the other states alone.")


class OutsideReport(Report):
    results: list[MeasureResult]
    coefficients: list[Coefficient]
    points: list[StatePoint]
    caveat: str = CAVEAT


@dataclass(frozen=True, eq=False)
class _Predictor:
    name: str
    topic: str | None
    values: Array
    """(states,)"""


def regress_outside(
    fit: Fit,
    measures: "MeasureSource | list[OutsideMeasure]",
    predictors: Predictors = "polarity_share",
    topics: Sequence[str] | None = None,
    shrunk: bool = True,
    theme: ThemeId = None,
) -> OutsideReport:
    """Regress a table's measures on each state's mean rating, and then on its aspects too (Wallace et al. 2014).

    `measures` is a file, a frame or what `read_measures` returns. The paper's predictors are the shares of words
    that are positive and negative about each aspect. Without `topics`, the largest aspects enter, up to one
    predictor for every five states. `shrunk=False` takes each state's plain means, as the paper does.
    A `theme` enters in place of the topics, and its share is not split by polarity, since it has only one.
    """
    if predictors not in get_args(Predictors):
        raise InputError(f"There are no predictors {predictors!r}. Choose from {', '.join(get_args(Predictors))}.")
    segments = Segments.of(fit, "state")
    ratings = rating_means(fit, segments)
    rated = {code: place for place, code in enumerate(segments.values) if ratings.reviews[place, 0]}
    if len(rated) < MIN_STATES:
        raise InputError(
            f"These reviews have ratings in {len(rated)} states, and the regression needs {MIN_STATES}. "
            "Use reviews from more states."
        )
    if theme:
        fit, predictors = focus(fit, None, theme)[0], "share" if predictors == "polarity_share" else predictors
        topics = [fit.record.topics[0].id]
    indices = shown_indices(fit, topics)
    if not topics:
        indices = [k for k in indices if fit.record.topics[k].is_aspect] or indices
        indices.sort(key=(-totals(topic_columns(fit.annotations, "share"))).item)

    def by_state(means: GroupMeans) -> Array:
        return shrink(means)[0] if shrunk else np.where(means.reviews > 0, means.raw, means.overall)

    names = [(fit.record.topics[k].name, fit.record.topics[k].id) for k in indices]
    if predictors == "polarity_share":
        share, sentiment = (topic_columns(fit.annotations, name, indices).dense() for name in ("share", "sentiment"))
        sides = [by_state(group_means(segments.clusters, share * (1 + sign * sentiment) / 2)) for sign in (-1, 1)]
        columns = np.stack(sides, axis=2).reshape(len(segments.values), -1)
        names = [(f"{name}, {side} share", topic) for name, topic in names for side in ("negative", "positive")]
    else:
        columns = by_state(measure_means(fit, segments.clusters, predictors, indices))
        names = [(f"{name}, {predictors}", topic) for name, topic in names]
    aspects = [_Predictor(name, topic, column) for (name, topic), column in zip(names, columns.T, strict=True)]
    if "share" in predictors and not theme and len(indices) == len(fit.record.topics):
        aspects.pop()  # The shares of all topics sum to one.
    rating = _Predictor("mean rating", None, by_state(ratings)[:, 0])

    report = OutsideReport(results=[], coefficients=[], points=[])
    for measure in read_measures(measures):
        room = len(set(measure.values) & set(rated)) // STATES_PER_PREDICTOR
        step = 2 if predictors == "polarity_share" else 1
        chosen = aspects if topics else aspects[: max(room // step, 1) * step]
        _add(report, measure, rated, ratings.reviews[:, 0], [rating, *chosen])
    return report


def _add(
    report: OutsideReport, measure: OutsideMeasure, rated: dict[str, int], reviews: Array, predictors: list[_Predictor]
) -> None:
    states, notes = [code for code in measure.values if code in rated], list(measure.notes)
    if unreviewed := [code for code in measure.values if code not in rated]:
        notes.append(f"Left out, with no rated review: {', '.join(unreviewed)}.")
    rows = [rated[code] for code in states]
    values = np.array([measure.values[code] for code in states])
    errors = np.array([measure.errors[code] if measure.errors else 0 for code in states], float)
    if len(rows) < (needed := max(MIN_STATES, len(predictors) + 4)):
        remedy = "Add states" + (" or choose fewer topics." if needed > MIN_STATES else ", or choose another column.")
        raise InputError(f"{len(rows)} states have both reviews and {measure.name!r}; this needs {needed}. {remedy}")
    if not (np.ptp(values) > 1e-100 and max(np.abs(values).max(), errors.max()) < 1e100):
        raise InputError(f"{measure.name!r} is the same in every state, or too large. Choose another column.")

    design, kept = _design(predictors, rows)
    if predictors[0] not in kept or len(kept) < 2:
        raise InputError("Ratings or aspects are the same in every state, so they can explain nothing. Add reviews.")
    if dropped := [predictor.name for predictor in predictors if predictor not in kept]:
        notes.append(f"Left out, as constant or implied by the others: {'; '.join(dropped)}.")
    designs: dict[Model, Array] = {"ratings": design[:, :2], "aspects": design}
    fits = {model: regress(part, values, errors**2) for model, part in designs.items()}
    fitted = {model: part @ fits[model].coefficients for model, part in designs.items()}
    left_out = {model: left_out_predictions(part, values, errors**2) for model, part in designs.items()}
    statistic, p_value, chi_squared = likelihood_ratio(fits["ratings"], fits["aspects"], len(rows))

    figures = {}
    for model, regression in fits.items():
        report.coefficients += _coefficients(measure.name, model, regression, kept, rows)
        figures[f"{model}_r2"] = r_squared(values, fitted[model])
        figures[f"{model}_left_out_r2"] = r_squared(values, left_out[model])
        figures[f"{model}_log_likelihood"] = regression.log_likelihood
        figures[f"{model}_between"] = regression.between**0.5
    report.results.append(
        MeasureResult(
            measure=measure.name,
            standard_errors=bool(measure.errors),
            states=len(rows),
            predictors=len(kept) - 1,
            likelihood_ratio=statistic,
            p_value=p_value,
            chi_squared_p_value=chi_squared,
            finding=_finding(p_value, figures["aspects_left_out_r2"] > max(figures["ratings_left_out_r2"], 0)),
            notes=notes,
            **figures,
        )
    )
    report.points += [
        StatePoint(
            measure=measure.name,
            state=code,
            name=STATE_NAMES[code],
            reviews=int(reviews[rows[k]]),
            value=values[k],
            standard_error=errors[k] if measure.errors else None,
            rating=predictors[0].values[rows[k]],
            ratings_fitted=fitted["ratings"][k],
            aspects_fitted=fitted["aspects"][k],
            aspects_left_out=left_out["aspects"][k],
        )
        for k, code in enumerate(states)
    ]


def _design(predictors: list[_Predictor], rows: list[int]) -> tuple[Array, list[_Predictor]]:
    """An intercept and the standardised predictors, without those that add nothing to the ones before."""
    design, kept = np.ones((len(rows), 1)), []
    for predictor in predictors:
        column = predictor.values[rows]
        if (column - design @ np.linalg.lstsq(design, column)[0]).std() > 1e-6 * np.abs(column).max():
            design = np.column_stack([design, (column - column.mean()) / column.std()])
            kept.append(predictor)
    return design, kept


def _coefficients(
    measure: str, model: Model, regression: Regression, predictors: list[_Predictor], rows: list[int]
) -> list[Coefficient]:
    spare = len(rows) - len(regression.coefficients)
    # ML understates the variance by this factor. With it, the intervals of least squares are exact.
    errors = np.sqrt(np.diag(regression.covariance) * len(rows) / spare)
    reach = special.stdtrit(spare, 0.975) * errors
    columns: list[_Predictor | None] = [None, *predictors]
    return [
        Coefficient(
            measure=measure,
            model=model,
            predictor=column.name if column else "intercept",
            topic=column.topic if column else None,
            estimate=estimate,
            standard_error=errors[k],
            low=estimate - reach[k],
            high=estimate + reach[k],
            p_value=2 * special.stdtr(spare, -abs(estimate / errors[k])),
            deviation=column.values[rows].std() if column else None,
        )
        for k, (column, estimate) in enumerate(zip(columns, regression.coefficients, strict=False))
    ]


def _finding(p_value: float, predicts_better: bool) -> str:
    if p_value >= 0.05:
        return "What aspects add to ratings here could be chance."
    if predicts_better:
        return "Aspects explain more than ratings alone, also for a state that is left out of the regression."
    return "Aspects fit these states better than ratings alone, but do not help to predict a state that is left out."
