"""Two topics as one: their mentions are pooled, and what they are worth is estimated again."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, zip_longest

import numpy as np
import polars as pl

from ..core.annotations import MENTION_SCHEMA, Annotations
from ..core.arrays import Array
from ..core.effect_kinds import KINDS, SHARE, costing_kind
from ..core.record import Effect, Topic, Verdict
from ..result.fit import Fit
from ..sampling.convergence import mixing
from ..sampling.effects import effects_from_annotations, learnt_from
from ..stats.pooling import ratio

BEFORE_MERGES = "This verdict is of the topics as they were fitted, before any were merged."


def merge_topics(fit: Fit, targets: Mapping[str, str], stars: Array | None = None) -> Fit:
    """Merge topics, given a mapping from each topic to its target. No target may itself be merged.

    A merged topic keeps its index, hidden and empty, so that topic k is still topic k of the scorer. `stars` is
    `draws["stars"]` from an earlier call with the same arguments, and saves estimating it again.
    """
    if not targets:
        return fit
    ids = [topic.id for topic in fit.record.topics]
    into = np.array([ids.index(targets.get(name, name)) for name in ids])
    adder = np.eye(len(ids), dtype=np.float32)[into]
    notes = _pool(fit.annotations, into, adder)
    effects = [effect for effect in fit.record.effects if effect.topic not in targets]
    indices = [ids.index(effect.topic) for effect in effects]
    draws = fit.draws | {"topic_share": fit.draws["topic_share"] @ adder}
    if stars is not None:
        draws["stars"] = stars
    elif costing_kind(fit.record) is SHARE:
        draws["stars"] = _share_effects(fit, adder)[:, :, indices]
    elif fit.record.effects:
        wanted = [(k, effect.kind) for k, effect in zip(indices, effects, strict=True)]
        draws["stars"] = effects_from_annotations(
            fit.reviews, fit.record.scale, notes, wanted, fit.record.settings.seed
        )

    effects = _with_own_mixing(effects, draws["stars"], costing_kind(fit.record) is SHARE, set(targets.values()))
    learned = learnt_from(fit.reviews)
    for j, (effect, k) in enumerate(zip(effects, indices, strict=True)):
        if effect.topic in targets.values():
            behind = getattr(notes, KINDS[effect.kind].evidence)[learned, k]
            effects[j] = effect.model_copy(update={"reviews": round(float(behind.sum(dtype=np.float64)))})
    topics = [
        topic.model_copy(update={"hidden": True, "merged_into": targets[topic.id]})
        if topic.id in targets
        else _pool_words(topic, [part for part in fit.record.topics if targets.get(part.id) == topic.id])
        for topic in fit.record.topics
    ]
    changes = {"topics": topics, "effects": effects, "verdict": _as_fitted(fit.record.verdict)}
    return replace(fit, record=fit.record.model_copy(update=changes), annotations=notes, draws=draws)


def _as_fitted(verdict: Verdict) -> Verdict:
    """A merge is not judged again, so the reasons may name topics, counts and R-hats that are no longer shown."""
    if not verdict.reasons or BEFORE_MERGES in verdict.reasons:
        return verdict
    return verdict.model_copy(update={"reasons": [*verdict.reasons, BEFORE_MERGES]})


def _with_own_mixing(effects: list[Effect], stars: Array, from_chains: bool, grown: set[str]) -> list[Effect]:
    """R-hat must be of the draws that are shown. Effects that were drawn anew, from the labels, have none."""
    measured = []
    for j, effect in enumerate(effects):
        rhat, ess = (effect.rhat, effect.ess) if from_chains else (None, None)
        if from_chains and effect.topic in grown:
            (rhat,), (ess,) = mixing(stars[:, :, [j]])
        measured.append(effect.model_copy(update={"rhat": rhat, "ess": ess}))
    return measured


def _pool(notes: Annotations, into: Array, adder: Array) -> Annotations:
    grown = np.flatnonzero(adder.sum(0) > 1)
    mentions = notes.mentions.with_columns(topic=into.astype(np.uint8)[notes.mentions["topic"].to_numpy()])
    mentions = mentions.with_row_index("order")
    affected = pl.col("topic").is_in(grown.tolist())
    # The topics compete for a clause, so its probabilities add. Clauses are then taken as independent.
    pooled = (
        mentions.filter(affected)
        .group_by("review", "start", "topic", maintain_order=True)
        .agg(
            pl.col("order", "stop", "sentiment", "polarity", "sentence_start", "sentence_stop").first(),
            pl.col("probability").sum().clip(0, 1),
        )
    )
    chances = {}
    for name, signs in (("mention", [-1, 0, 1]), ("praise", [1]), ("complaint", [-1])):
        before, clauses = getattr(notes, name), pooled.filter(pl.col("polarity").is_in(signs))
        missed = np.ones_like(before)
        at = clauses["review"].to_numpy(), clauses["topic"].to_numpy()
        np.multiply.at(missed, at, 1 - clauses["probability"].to_numpy())
        chances[name] = before * (into == np.arange(len(into)))
        for k in grown:
            chances[name][:, k] = np.maximum(1 - missed[:, k], before[:, into == k].max(1))
    sentiment = notes.sentiment * (into == np.arange(len(into)))
    sentiment[:, grown] = ratio((notes.sentiment * notes.mention) @ adder[:, grown], notes.mention @ adder[:, grown])
    mentions = pl.concat([mentions.filter(~affected), pooled], how="diagonal").sort("order")
    return Annotations(
        mentions.select(*MENTION_SCHEMA),
        share=notes.share @ adder,
        sentiment=sentiment,
        predicted=notes.predicted,
        subratings=notes.subratings,
        themed=notes.themed,
        index=notes.index,
        **chances,
    )


def _pool_words(topic: Topic, parts: list[Topic]) -> Topic:
    def interleave(field: str) -> list[str]:
        lists = [getattr(part, field) for part in [topic, *parts]]
        words = dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*lists))))
        return list(words)[: max(map(len, lists))]

    return topic.model_copy(update={field: interleave(field) for field in ("words", "distinctive")})


def _share_effects(fit: Fit, adder: Array) -> Array:
    """(chains, draws, topics). A regression on shares is linear, so a merged topic's effect follows from its parts'.

    An effect against the other topics, times 1 - share, is one against the average topic, and those average by share.
    """
    ids = [topic.id for topic in fit.record.topics]
    shares = fit.draws["topic_share"]
    stars = np.zeros(shares.shape)
    stars[:, :, [ids.index(effect.topic) for effect in fit.record.effects]] = fit.draws["stars"]
    merged = shares @ adder
    return ratio((stars * (1 - shares) * shares) @ adder, merged * (1 - merged) * (merged < 1 - 1e-6))
