"""Learns what each aspect means from its description, seeds and examples, before any topic is sampled."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from os.path import commonprefix

import numpy as np
import polars as pl

from ..core.arrays import Array
from ..core.settings import Aspect
from ..text.aspect_packs import Pack
from ..text.aspects import content_words
from ..text.clause_texts import plain
from .built_in import example_vectors
from .classifier import Classifier, evening_weights, fit_classifier
from .reader import RememberingEncoder
from .rowwise import unit
from .trades import general_examples

ENOUGH_EXAMPLES = 20
"""An aspect with fewer also learns from the corpus's clauses that lie nearest to what it was given."""
NEAR, FAR = 0.3, 0.2
"""Cosines to the middle of an aspect, in vectors centred on the corpus."""
FAR_WEIGHT = 300
"""How many examples of "none of these" all the far clauses are worth together."""
COMMON_WORD = 0.05
"""A word in this share of all clauses, as "hotel" is, says nothing about an aspect whose description uses it."""
LEAST_LIKENESS = 0.3
JUDGEMENTS, JUDGED_WORDS = ("the {} was terrible", "we loved the {}"), 10
"""An aspect's first words are also learnt in these forms. Otherwise any strong opinion would seem a bare verdict."""
FREEDOM = 10


@dataclass(frozen=True)
class Sample:
    """Some of a corpus's clauses."""

    texts: pl.Series
    vectors: Array
    """(clauses, dimensions), of length one."""

    @property
    def centre(self) -> Array:
        return np.asarray(self.vectors.mean(axis=0))


def centred(vectors: Array, centre: Array) -> Array:
    """Without what all of a corpus's clauses share, the differences between its subjects stand out."""
    return unit(vectors - centre)


def fit_aspect_classifier(
    aspects: Mapping[str, Aspect], pack: Pack | None, sample: Sample, source: RememberingEncoder
) -> Classifier:
    """Of centred vectors. Its classes are the aspects and then "none of these". `pack` lends its examples."""
    centre = sample.centre

    def built_in(examples: list[str]) -> Array:
        return centred(example_vectors(source.encoder, examples, source.threads), centre)

    offered = {name: built_in(one.examples) for name, one in (pack.aspects if pack else {}).items()}
    own = [centred(unit(source.encode(_own_texts(*one, sample, source))), centre) for one in aspects.items()]
    lent = _lent(aspects, own, offered)
    groups = [
        np.concatenate([vectors, *(offered[name] for name in names)]) for vectors, names in zip(own, lent, strict=True)
    ]
    groups.append(built_in(pack.other if pack else general_examples()))

    corpus = centred(sample.vectors, centre)
    cosines = corpus @ unit(np.array([group.mean(axis=0) for group in groups])).T
    for number, aspect in enumerate(aspects.values()):
        if len(aspect.examples) < ENOUGH_EXAMPLES and not lent[number]:
            near = (cosines.argmax(axis=1) == number) & (cosines[:, number] >= NEAR)
            groups[number] = np.concatenate([groups[number], corpus[near][:200]])
    answers = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    weights = evening_weights(answers)
    # Where the aspects leave some of the trade's subjects out, the corpus shows what those look like.
    if not offered or offered.keys() - set().union(*lent):
        # A few varied examples have no telling middle, so a clause must be far from each of them too.
        given = [vectors for vectors, aspect in zip(own, aspects.values(), strict=True) if aspect.examples]
        far = corpus[(np.hstack([cosines[:, :-1], *(corpus @ one.T for one in given)]) < FAR).all(axis=1)][:3000]
        groups.append(far)
        answers = np.append(answers, np.full(len(far), len(aspects)))
        weights = np.append(weights, np.full(len(far), min(1, FAR_WEIGHT / max(len(far), 1))))
    return fit_classifier(np.concatenate(groups), answers, len(aspects) + 1, FREEDOM, weights)


def telling_words(name: str, aspect: Aspect, sample: Sample) -> list[str]:
    """The words of an aspect's description, less those that are everywhere in the corpus."""

    def is_common(word: str) -> bool:
        return sample.texts.str.contains(rf"\b{re.escape(word)}\b").sum() > COMMON_WORD * len(sample.texts)

    return [word for word in content_words(aspect) if _same_word(word, name) or not is_common(word)]


def _own_texts(name: str, aspect: Aspect, sample: Sample, source: RememberingEncoder) -> pl.Series:
    words = [seed.rstrip("* ") for seed in aspect.seeds[:30]] or telling_words(name, aspect, sample)[:30]
    if words and not (aspect.about or aspect.seeds):
        words = _most_central(words, aspect.examples, source)
    judged = [form.format(word) for word in words[:JUDGED_WORDS] for form in JUDGEMENTS]
    return plain(pl.Series([*filter(None, [aspect.about]), *words, *judged, *aspect.examples], dtype=pl.String))


def _most_central(words: list[str], examples: list[str], source: RememberingEncoder) -> list[str]:
    """The third of the examples' words that lie nearest to all of them. The others name other subjects."""
    middle = unit(source.encode(plain(pl.Series(examples)))).mean(axis=0)
    order = np.argsort(-unit(source.encode(pl.Series(words))) @ middle, kind="stable")
    return [words[at] for at in order[: len(words) // 3 + 1]]


def _lent(aspects: Mapping[str, Aspect], own: list[Array], offered: Mapping[str, Array]) -> list[list[str]]:
    """For each aspect, the pack's aspects that it names, and whose examples it therefore takes.

    It names one by its id or, if their meanings agree, by a seed or a word of its description.
    """
    if not aspects:
        return []
    lent: list[list[str]] = [[] for _ in aspects]
    middles = unit(np.array([vectors.mean(axis=0) for vectors in own]))
    words = [[*one.seeds, *(content_words(one) if one.about else [])] for one in aspects.values()]
    for name, examples in offered.items():
        likeness = middles @ unit(examples.mean(axis=0, keepdims=True))[0]
        by_id = np.array([_same_word(name, other) for other in aspects])
        by_word = np.array([any(_same_word(name, word) for word in some) for some in words])
        claims = 4 * np.equal(list(aspects), name) + 2 * by_id + by_word * likeness * (likeness >= LEAST_LIKENESS)
        if claims.any():
            lent[claims.argmax()].append(name)
    return lent


def _same_word(first: str, second: str) -> bool:
    """Whether they differ only in a short ending, as "teaching" and "teachers" do."""
    first, second = first.lower().rstrip("*s"), second.lower().rstrip("*s")
    shared = len(commonprefix([first, second]))  # noqa: RUF071
    return first == second or (shared >= 5 and max(len(first), len(second)) - shared <= 3)
