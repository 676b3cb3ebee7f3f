"""The summary of a fit: `summary.json`, and the same document over REST."""

import numpy as np
from pydantic import BaseModel, Field, JsonValue

from ..core.record import Holdout, Topic, TopicChanges, TopicCount, Verdict
from ..core.report import Report
from ..result.fit import Fit
from ..result.topic_lookup import shown_indices
from ..stats.pooling import GroupMeans, shrink, totals
from .drivers import Driver, drivers
from .grouping import Measure, Segments, measure_bounds, measure_means, rating_means


class TopicSummary(Topic):
    share: float = Field(description="Its mean share of a review.")
    mention: float = Field(description="The share of reviews that discuss it.")


class StateTopic(BaseModel):
    share: float
    mention: float
    complaint: float
    sentiment: float | None = Field(description="Null if no review in the state discusses the topic.")


class StateSummary(BaseModel):
    """A state's shrunk estimates, without their intervals."""

    state: str
    reviews: int
    too_few: bool
    rating: float | None
    topics: dict[str, StateTopic]


class Summary(Report):
    model: str
    reviews: int = Field(description="Reviews that the sampler saw: those with words that were not held out.")
    tokens: int
    wordless_reviews: int
    textless: int = Field(0, description="Reviews with only a rating. They count in mean ratings and gains.")
    chains: int
    sweeps: int = Field(
        description="Per chain, warm-up included. A sweep over part of the reviews counts as that part."
    )
    sampling_seconds: float = Field(description="Wall time of all sweeps, without compiling.")
    scale: tuple[float, float] | None
    synthetic: bool
    pack: str | None
    encoder: str | None = Field(None, description="The sentence encoder. Null for a fit from words alone.")
    encoder_problem: str | None = Field(None, description="Why the fit had to do without the encoder it wanted.")
    topics: list[TopicSummary]
    drivers: list[Driver]
    holdout: Holdout | None
    verdict: Verdict
    states: list[StateSummary]
    notes: list[str]
    topic_curve: list[TopicCount] | None
    topic_changes: TopicChanges | None
    details: dict[str, JsonValue]


def summary(fit: Fit) -> Summary:
    """Topics, drivers, held-out fit, the verdict and the states."""
    record, count = fit.record, max(fit.reviews.height, 1)
    share, mention = totals(fit.annotations.share) / count, totals(fit.annotations.mention) / count
    computed = {
        "model": record.settings.model,
        "topics": [
            TopicSummary(**dict(topic), share=share[k], mention=mention[k])
            for k, topic in enumerate(record.topics)
            if topic.merged_into is None
        ],
        "textless": fit.textless.height,
        "drivers": drivers(fit).drivers,
        "states": state_summaries(fit),
    }
    return Summary.model_validate(dict(record) | computed, extra="ignore")


def state_summaries(fit: Fit) -> list[StateSummary]:
    """The "states" of a summary. Empty if no review has a state."""
    segments, indices = Segments.of(fit, "state"), shown_indices(fit)
    if not (segments.values and indices):
        return []

    def estimates(measure: Measure, means: GroupMeans) -> list[list[float | None]]:
        centre = np.clip(shrink(means)[0], *measure_bounds(fit, measure)).astype(object)
        return list(np.where(means.reviews > 0, centre, np.array(None)).tolist())

    measures: list[Measure] = ["share", "mention", "complaint", "sentiment"]
    means = {measure: measure_means(fit, segments.clusters, measure, indices) for measure in measures}
    figures = {measure: estimates(measure, means[measure]) for measure in measures}
    ratings = estimates("rating", rating_means(fit, segments))
    too_few = segments.too_few(means["share"])
    return [
        StateSummary(
            state=state,
            reviews=int(means["share"].reviews[s, 0]),
            too_few=bool(too_few[s, 0]),
            rating=ratings[s][0],
            topics={
                fit.record.topics[index].id: StateTopic.model_validate({m: figures[m][s][k] for m in measures})
                for k, index in enumerate(indices)
            },
        )
        for s, state in enumerate(segments.values)
    ]
