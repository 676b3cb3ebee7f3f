"""Takes deleted reviews out of a fit, with every word that only they used."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import polars as pl

from ..core.arrays import pack_words
from ..core.record import Record, Topic, Verdict
from ..result.fit import Fit
from ..result.scorer import Scorer
from ..result.theme_naming import with_own_theme_names
from ..text.seeds import parse_seeds
from .unused_words import find_unused

CAUTION_SHARE, UNRELIABLE_SHARE = 0.01, 0.05
"""A fit's effects still reflect the reviews that it has lost. Its verdict falls when they are this share of all."""
LOST_SOME = f"{CAUTION_SHARE:.0%} or more of the reviews behind its effects have since been deleted or undone."
LOST_MANY = f"{UNRELIABLE_SHARE:.0%} or more of the reviews behind its effects have since been deleted or undone."
REMEDY = "Fit again, on the reviews that remain."
WORD_LISTS = ("words", "distinctive", "suggested_seeds")


def erase_deleted(fit: Fit, remaining: pl.DataFrame) -> Fit:
    """The fit with only those of its reviews whose ids `remaining` has, and no word that none of these uses.

    Seeds and names that a user typed stay. The reviews that remain keep their annotations, and score as before.
    Any new part of a fit that holds words or text has to be cleared here.
    """
    kept = fit.reviews["id"].is_in(remaining["id"].implode()).to_numpy()
    textless = fit.textless.filter(pl.col("id").is_in(remaining["id"].implode()))
    fit = replace(with_own_theme_names(fit if kept.all() else fit.subset(kept)), textless=textless)
    record = fit.record.model_copy(update={"removed_reviews": fit.record.removed_reviews + int((~kept).sum())})
    unused = find_unused(chain(_scorer_words(fit.scorer), *map(_topic_words, record.topics)), fit.reviews["text"])
    seeds = {seed.term for seed in parse_seeds({topic.id: topic.seeds for topic in record.topics})}
    changes = {"topics": _topics_without(record.topics, unused), "verdict": _verdict(record, fit.reviews.height)}
    return replace(fit, record=record.model_copy(update=changes), scorer=_scorer_without(fit.scorer, unused - seeds))


def has_lost_too_many(record: Record) -> bool:
    return LOST_MANY in record.verdict.reasons


def _verdict(record: Record, remaining: int) -> Verdict:
    old, lost = record.verdict, record.removed_reviews / max(record.removed_reviews + remaining, 1)
    if lost < CAUTION_SHARE:
        return old
    many = lost >= UNRELIABLE_SHARE
    others = [reason for reason in old.reasons if reason not in (LOST_SOME, LOST_MANY)]
    return Verdict(
        level="unreliable" if many or old.level == "unreliable" else "caution",
        reasons=[LOST_MANY if many else LOST_SOME, *others],
        remedies=list(dict.fromkeys([REMEDY, *old.remedies])),
    )


def _topic_words(topic: Topic) -> Iterable[str]:
    lists = [getattr(topic, field) for field in WORD_LISTS]
    return chain(_name_parts(topic), *lists, *(topic.polarity_words or {}).values())


def _name_parts(topic: Topic) -> list[str]:
    """The words and phrases of a name such as "pool, hot tub (t9)". "topic 3" has none, and nor has a user's name."""
    if not topic.named_automatically:
        return []
    name = topic.name.removesuffix(f" ({topic.id})")
    return [] if re.fullmatch(r"topic [0-9]+", name) else name.split(", ")


def _topics_without(topics: list[Topic], unused: set[str]) -> list[Topic]:
    def used(words: list[str]) -> list[str]:
        return [word for word in words if word not in unused]

    taken, cleared = {topic.name for topic in topics}, []
    for place, old in enumerate(topics, 1):
        topic = old.model_copy(update={field: used(getattr(old, field)) for field in WORD_LISTS})
        if old.polarity_words:
            topic.polarity_words = {polarity: used(words) for polarity, words in old.polarity_words.items()}
        if not unused.isdisjoint(parts := _name_parts(old)):
            name = _new_name([*used(parts), *topic.distinctive, *topic.words]) or f"topic {place}"
            topic.name = f"{name} ({topic.id})" if name in taken else name
            taken.add(topic.name)
        cleared.append(topic)
    return cleared


def _new_name(candidates: list[str]) -> str:
    """The first two candidates that share no word."""
    parts: list[str] = []
    for part in candidates:
        if set(part.split()).isdisjoint(" ".join(parts).split()):
            parts.append(part)
    return ", ".join(parts[:2])


def _scorer_words(scorer: Scorer) -> Iterable[str]:
    regression = scorer.subratings and scorer.subratings.regression
    return chain(scorer.vocabulary.terms, regression.word_list if regression else ())


def _scorer_without(scorer: Scorer, unused: set[str]) -> Scorer:
    """The sentiment model needs no change: it holds weights in hashed slots, and no words."""
    scorer = replace(scorer, vocabulary=replace(scorer.vocabulary, terms=_blanked(scorer.vocabulary.terms, unused)))
    if scorer.subratings and (regression := scorer.subratings.regression):
        words = pack_words(_blanked(regression.word_list, unused))
        scorer = replace(scorer, subratings=replace(scorer.subratings, regression=replace(regression, words=words)))
    return scorer


def _blanked(words: list[str], unused: set[str]) -> list[str]:
    """Arrays of weights are indexed by a word's position, so each unused word leaves a blank that no text can match."""
    return [f"<erased:{place}>" if word in unused else word for place, word in enumerate(words)]
