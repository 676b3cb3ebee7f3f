"""How a fit was made and how well it went, for the statistician."""

from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field, JsonValue

from ..core.effect_kinds import SHARE, costing_kind
from ..core.record import Effect, Holdout, Record, TopicChanges, TopicCount, Verdict
from ..core.report import Report
from ..core.settings import FitSettings
from ..result.fit import Fit
from ..sampling.convergence import MIN_DRAWS, mixing, share_gaps

TRACED_EFFECTS = 6
TRACE_POINTS = 250

EffectsDrawn = Literal["with topics", "given topics", "from labels"]
Stability = Field(description="How well independent starts reproduce the topic, from 0 to 1.")


class EffectRow(Effect):
    name: str
    stability: float | None = Stability


class ShareRow(BaseModel):
    topic: str
    name: str
    share: float = Field(description="Of the words, in the sampler's chains.")
    gap: float | None = Field(description="How far the halves of the chains differ on the share.")
    rhat: float | None
    ess: float | None
    stability: float | None = Stability


class PairRow(BaseModel):
    topic: str
    name: str
    polarity: Literal["negative", "positive"]
    share: float
    activity: float = Field(description="How far the sparsity prior keeps the pair in use, from 0 to 1.")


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
    effects_drawn: EffectsDrawn | None = Field(
        description="In the topics' own chains, in chains that held the fitted topics still, or from the final labels."
    )
    terms: list[EffectRow] = Field(description="Each effect, with how well its chains mixed if chains drew it.")
    topic_shares: list[ShareRow] = Field(description="How well the topics' shares mixed, if chains drew no effects.")
    pairs: list[PairRow] = Field(description="factorial-lda: each aspect with each polarity, as they were sampled.")
    traces: list[Trace]
    topic_curve: list[TopicCount]


def method(fit: Fit) -> Method:
    """Settings, held-out error, R-hat, and traces of the likelihood and of the effects that mixed worst.

    Where the chains drew no effects, R-hat and the traces are of the topics' shares, which the verdict judges.
    These describe the whole fit, whatever the filter.
    """
    record, drawn, meaning = fit.record, _effects_drawn(fit), fit.scorer.meaning
    topics = {topic.id: topic for topic in record.topics}
    # A fit of an earlier release may hold R-hats of draws that it did not keep.
    unmeasured = {"rhat": None, "ess": None} if drawn == "from labels" else {}
    effects = [
        EffectRow(**dict(effect) | unmeasured, name=topics[effect.topic].name, stability=topics[effect.topic].stability)
        for effect in record.effects
    ]
    traced, shares = {"log likelihood": fit.draws["log_likelihood"]}, {}
    if drawn in ("with topics", "given topics"):
        for j in sorted(range(len(effects)), key=lambda j: -(effects[j].rhat or 0))[:TRACED_EFFECTS]:
            traced[f"{effects[j].name} {effects[j].kind}"] = fit.draws["stars"][:, :, j]
    else:
        shares = _share_rows(fit)
        for k in sorted(shares, key=lambda k: -(shares[k].gap or 0))[:TRACED_EFFECTS]:
            traced[f"{shares[k].name} share"] = fit.draws["topic_share"][:, :, k]
    traces = [
        Trace(quantity=quantity, chain=chain, values=values[:: -(-len(values) // TRACE_POINTS)].round(4).tolist())
        for quantity, draws in traced.items()
        for chain, values in enumerate(draws.astype(np.float64), 1)
        if len(values) and np.isfinite(values).all()
    ]
    return Method(
        **dict(record) | {"topic_curve": record.topic_curve or []},
        effects_drawn=drawn,
        terms=effects,
        topic_shares=list(shares.values()),
        pairs=_pair_rows(record),
        traces=traces,
        has_student=bool(meaning and meaning.reader.student),
    )


def _effects_drawn(fit: Fit) -> EffectsDrawn | None:
    record = fit.record
    if not record.effects:
        return None
    if costing_kind(record) is SHARE:
        return "given topics" if record.details.get("topics_held") else "with topics"
    in_chains = "support" in fit.draws and not fit.scorer.revises_topics
    return "with topics" if in_chains and not any(topic.merged_into for topic in record.topics) else "from labels"


def _share_rows(fit: Fit) -> dict[int, ShareRow]:
    """By the topic's index."""
    shares = fit.draws["topic_share"]
    rhat, ess = mixing(shares)
    gaps = share_gaps(fit.draws).tolist() if shares.shape[1] >= MIN_DRAWS else [None] * shares.shape[2]
    return {
        k: ShareRow(
            topic=topic.id,
            name=topic.name,
            share=shares[:, :, k].mean(),
            gap=gaps[k],
            rhat=rhat[k],
            ess=ess[k],
            stability=topic.stability,
        )
        for k, topic in enumerate(fit.record.topics)
        if not topic.merged_into
    }


def _pair_rows(record: Record) -> list[PairRow]:
    details: dict[str, Any] = record.details
    return [
        PairRow(
            topic=topic.id,
            name=topic.name,
            polarity=polarity,
            share=details[f"{polarity}_share"][k],
            activity=details[f"{polarity}_activity"][k],
        )
        for k, topic in enumerate(record.topics)
        for polarity in ("negative", "positive")
        if f"{polarity}_share" in details
    ]
