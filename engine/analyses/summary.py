"""The summary of a fit: `summary.json`, and the same document over REST."""

from pydantic import Field, JsonValue

from ..record import Holdout, Topic, TopicChanges, TopicCount, Verdict
from ..result import Fit
from .drivers import Driver, drivers
from .report import Report
from .segments import StateSummary, state_summaries


class TopicSummary(Topic):
    share: float = Field(description="Its mean share of a review.")
    mention: float = Field(description="The share of reviews that discuss it.")


class Summary(Report):
    model: str
    reviews: int = Field(description="Reviews that the sampler saw: those with words that were not held out.")
    tokens: int
    wordless_reviews: int
    chains: int
    sweeps: int = Field(
        description="Per chain, warm-up included. A sweep over part of the reviews counts as that part."
    )
    sampling_seconds: float = Field(description="Wall time of all sweeps, without compiling.")
    scale: tuple[float, float] | None
    synthetic: bool
    pack: str | None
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
    share, mention = (
        values.sum(axis=0, dtype=float) / count for values in (fit.annotations.share, fit.annotations.mention)
    )
    computed = {
        "model": record.settings.model,
        "topics": [
            TopicSummary(**dict(topic), share=share[k], mention=mention[k])
            for k, topic in enumerate(record.topics)
            if topic.merged_into is None
        ],
        "drivers": drivers(fit).drivers,
        "states": state_summaries(fit),
    }
    return Summary.model_validate(dict(record) | computed, extra="ignore")
