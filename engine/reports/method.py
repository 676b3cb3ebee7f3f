"""How a fit was made and how well it went, for the statistician."""

import numpy as np
from pydantic import BaseModel, Field, JsonValue

from ..core.record import Effect, Holdout, TopicChanges, TopicCount, Verdict
from ..core.report import Report
from ..core.settings import FitSettings
from ..result.fit import Fit

TRACED_EFFECTS = 6
TRACE_POINTS = 250


class EffectRow(Effect):
    name: str


class Trace(BaseModel):
    quantity: str
    chain: int
    values: list[float] = Field(description=f"Kept draws in order, thinned evenly to at most {TRACE_POINTS}.")


class Method(Report):
    version: str
    settings: FitSettings
    encoder: str | None = Field(description="The sentence encoder. Null for a fit from words alone.")
    encoder_problem: str | None = Field(description="Why the fit had to do without the encoder it wanted.")
    has_student: bool = Field(description="Whether a fast student of the encoder read most of the clauses.")
    reviews: int
    tokens: int
    wordless_reviews: int
    chains: int
    sweeps: int
    sampling_seconds: float
    holdout: Holdout | None
    verdict: Verdict
    notes: list[str]
    details: dict[str, JsonValue]
    topic_changes: TopicChanges | None
    terms: list[EffectRow] = Field(description="Each effect, with how well its chains mixed if chains drew it.")
    traces: list[Trace]
    topic_curve: list[TopicCount]


def method(fit: Fit) -> Method:
    """Settings, held-out error, R-hat, and traces of the likelihood and of the effects that mixed worst.

    With an encoder the chains draw no effects, so the traces are of the topics' shares, which the verdict judges.
    These describe the whole fit, whatever the filter.
    """
    record = fit.record
    names = {topic.id: topic.name for topic in record.topics}
    effects = [EffectRow(**dict(effect), name=names[effect.topic]) for effect in record.effects]
    traced = {"log likelihood": fit.draws["log_likelihood"]}
    meaning, shares = fit.scorer.meaning, fit.draws["topic_share"]
    if meaning:
        for k in np.argsort(-np.ptp(shares.mean(axis=1), axis=0), kind="stable")[:TRACED_EFFECTS]:
            traced[f"{record.topics[k].name} share"] = shares[:, :, k]
    else:
        for j in sorted(range(len(effects)), key=lambda j: -(effects[j].rhat or 0))[:TRACED_EFFECTS]:
            traced[f"{effects[j].name} {effects[j].kind}"] = fit.draws["stars"][:, :, j]
    traces = [
        Trace(quantity=quantity, chain=chain, values=values[:: -(-len(values) // TRACE_POINTS)].round(4).tolist())
        for quantity, draws in traced.items()
        for chain, values in enumerate(draws.astype(np.float64), 1)
        if len(values) and np.isfinite(values).all()
    ]
    computed = {"terms": effects, "traces": traces, "topic_curve": record.topic_curve or []}
    return Method(**dict(record) | computed, has_student=bool(meaning and meaning.reader.student))
