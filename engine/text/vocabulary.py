"""The terms that a topic model sees, and the aspects that they seed."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.arrays import Array, Arrays, pack_words, unpack_words
from ..core.errors import InputError
from .matching import TermMatcher
from .seeds import Aspects, claim_terms, parse_seeds, seed_phrases
from .stop_words import find_stop_words
from .tokens import Tokens

MAX_WORDS = 20_000
"""The most common words that are kept. Seeds come on top."""
LONGEST_WORD = 40
UNSEEDED = -1


@dataclass(frozen=True)
class Vocabulary:
    terms: list[str]
    """Words, and seed phrases with spaces between their words."""
    seed_topic: Array
    """(terms,) int16: the index of the aspect that the term seeds, or `UNSEEDED`."""
    split_at_commas: bool = False
    """Whether a "sentence" ends at a comma too, as in Büschken and Allenby (2016)."""

    def __len__(self) -> int:
        return len(self.terms)

    @cached_property
    def index(self) -> dict[str, int]:
        return {term: number for number, term in enumerate(self.terms)}

    @cached_property
    def matcher(self) -> TermMatcher:
        return TermMatcher(self.terms)

    def to_arrays(self) -> Arrays:
        return {
            "terms": pack_words(self.terms),
            "seed_topic": self.seed_topic,
            "split_at_commas": np.array(self.split_at_commas),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Vocabulary":
        terms = unpack_words(arrays["terms"])
        return cls(terms, arrays["seed_topic"], bool(arrays["split_at_commas"]))


def build_vocabulary(tokens: Tokens, aspects: Aspects, preset: str | None = None) -> Vocabulary:
    """Every seed that occurs and the words in enough reviews, commonest first."""
    seeds = parse_seeds(aspects)
    words = tokens.types.to_list()
    phrases = seed_phrases(seeds, words)
    candidates = words + phrases
    reviews = TermMatcher(candidates).count_reviews(tokens)

    # Numbers and lone letters say nothing about a subject.
    wordlike = ~tokens.types.str.contains(r"^(?:[\d\p{P}]+|\p{Ll})$") & (tokens.types.str.len_chars() <= LONGEST_WORD)
    usable = np.flatnonzero(wordlike.to_numpy() & ~find_stop_words(tokens) & (reviews[: len(words)] > 0))
    needed = math.ceil(len(tokens) / 100) if preset == "paper" else _reviews_needed(len(tokens))
    common = usable[reviews[usable] >= needed]

    def by_use(number: int) -> tuple[int, str]:
        return -reviews[number], candidates[number]

    chosen = set(sorted((common if len(common) else usable).tolist(), key=by_use)[:MAX_WORDS])
    claims = claim_terms(seeds, candidates)
    chosen.update(number for number, term in enumerate(candidates) if term in claims and reviews[number])
    terms = [candidates[number] for number in sorted(chosen, key=by_use)]
    if not terms:
        raise InputError(
            "The reviews hold no usable words, only numbers, punctuation, ratings or words such as 'the'. "
            "Check that the text column is the right one."
        )
    seed_topic = np.array([claims.get(term, UNSEEDED) for term in terms], np.int16)
    return Vocabulary(terms, seed_topic, preset == "paper")


def _reviews_needed(reviews: int) -> int:
    """2 up to about 3,500 reviews, 4 at 10,000 and 19 at a million."""
    return max(2, int(reviews ** (1 / 3) / 5.1))


def missing_seeds(vocabulary: Vocabulary, aspects: Aspects) -> dict[str, list[str]]:
    """By aspect, the seeds that no review holds. Aspects without any are left out."""
    terms = sorted(vocabulary.terms)
    absent = {seed.written for seed in parse_seeds(aspects) if not any(seed.matches(terms))}
    missing = {aspect: [seed for seed in seeds if seed in absent] for aspect, seeds in aspects.items()}
    return {aspect: seeds for aspect, seeds in missing.items() if seeds}


def seed_notes(vocabulary: Vocabulary, aspects: Aspects) -> list[str]:
    """Sentences for the user about seeds that never occur and seeds that two aspects list."""
    notes = [
        f"These seeds of {aspect} never occur: {', '.join(seeds)}."
        for aspect, seeds in missing_seeds(vocabulary, aspects).items()
    ]
    ids = list(aspects)
    owners: dict[tuple[str, bool], int] = {}
    for seed in parse_seeds(aspects):
        owner = owners.setdefault((seed.term, seed.is_prefix), seed.aspect)
        if owner != seed.aspect:
            notes.append(
                f"Both {ids[owner]} and {ids[seed.aspect]} list the seed {seed.written}. "
                f"It counts for {ids[owner]}, which comes first."
            )
    return notes
