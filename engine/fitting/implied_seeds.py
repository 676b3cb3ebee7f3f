"""Seeds that an aspect's meaning implies, so that the sampler can follow an aspect that was described or translated."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from ..meaning.aspect_classifier import centred, telling_words
from ..text.corpus import encode
from ..text.function_words import NEGATIONS
from ..text.restating import VERDICT_WORDS
from ..text.vocabulary import UNSEEDED, Vocabulary
from .aspect_choice import ChosenAspects
from .meaning import ReadReviews

LEAST_LOYALTY = 0.65
"""A word is a seed when the clauses that hold it have this mean chance of being about the aspect."""
LEAST_DESCRIBING_LOYALTY = 0.3
"""The same for a word of the aspect's description."""
DOUBT = 4
"""Each word is taken to have so many more uses elsewhere, so that a handful of uses implies nothing."""


def with_implied_seeds(vocabulary: Vocabulary, chosen: ChosenAspects, read: ReadReviews) -> Vocabulary:
    if chosen.classifier is None or not chosen.aspects:
        return vocabulary
    corpus = encode(read.texts.tokens, vocabulary, "clause")
    _, units, sampled = np.intersect1d(corpus.unit_clauses[:, 0], read.clauses, return_indices=True)
    chances = chosen.classifier.chances(centred(read.sample.vectors[sampled], read.sample.centre))[:, :-1]
    layout = np.ones(len(corpus.words)), corpus.words, corpus.unit_start
    uses = sparse.csr_array(layout, (corpus.units, corpus.terms))[units]
    loyalty = (uses.T @ chances) / (uses.sum(axis=0)[:, None] + DOUBT)
    needed = np.full(loyalty.shape, LEAST_LOYALTY)
    for number, (name, aspect) in enumerate(chosen.aspects.items()):
        words = [] if aspect.seeds else telling_words(name, aspect, read.sample)
        forms = {form for word in words for form in (word, f"{word}s", word.removesuffix("s"))}
        needed[[vocabulary.index[form] for form in forms if form in vocabulary.index], number] = (
            LEAST_DESCRIBING_LOYALTY
        )
    usable = np.array([term not in NEGATIONS and term not in VERDICT_WORDS for term in vocabulary.terms])
    loyalty *= loyalty >= needed
    implied = usable & (vocabulary.seed_topic == UNSEEDED) & loyalty.any(axis=1)
    return replace(
        vocabulary, seed_topic=np.where(implied, loyalty.argmax(axis=1), vocabulary.seed_topic).astype(np.int16)
    )
