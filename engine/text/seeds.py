"""Seeds as the tokeniser spells them, and the terms that they claim."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from .tokens import tokenise

Aspects = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Seed:
    aspect: int
    written: str
    term: str
    """Its words joined by spaces. Empty if it has none."""
    is_prefix: bool

    def matches(self, sorted_terms: Sequence[str]) -> Iterator[str]:
        """The terms that this seed stands for. `front desk*` matches "front desks", but no phrase of three words."""
        for at in range(bisect_left(sorted_terms, self.term), len(sorted_terms) if self.term else 0):
            term = sorted_terms[at]
            if not (term.startswith(self.term) if self.is_prefix else term == self.term):
                return
            if " " not in term[len(self.term) :]:
                yield term


def parse_seeds(aspects: Aspects) -> list[Seed]:
    """In order of precedence: whole words, then longer prefixes, and among equals the aspect listed first."""
    written = [(aspect, seed) for aspect, seeds in enumerate(aspects.values()) for seed in seeds]
    tokens = tokenise(pl.Series([seed for _, seed in written], dtype=pl.String))
    words = tokens.types.gather(tokens.words).to_list()
    seeds = [
        Seed(aspect, seed, " ".join(words[start:stop]), seed.rstrip().endswith("*"))
        for (aspect, seed), (start, stop) in zip(written, pairwise(tokens.review_word_start), strict=True)
    ]
    return sorted(seeds, key=lambda seed: (seed.is_prefix, -len(seed.term) * seed.is_prefix))


def claim_terms(seeds: Sequence[Seed], terms: Sequence[str]) -> dict[str, int]:
    """The aspect of each term that a seed stands for."""
    sorted_terms = sorted(terms)
    return {term: seed.aspect for seed in reversed(seeds) for term in seed.matches(sorted_terms)}


def seed_phrases(seeds: Sequence[Seed], words: Sequence[str]) -> list[str]:
    """The phrases that the seeds could stand for in a corpus of these words."""
    phrases = [seed for seed in seeds if " " in seed.term]
    sorted_words = sorted(words) if phrases else []
    found: set[str] = set()
    for seed in phrases:
        head, _, last = seed.term.rpartition(" ")
        ending = Seed(seed.aspect, seed.written, last, seed.is_prefix)
        found.update(f"{head} {word}" for word in ending.matches(sorted_words))
    return sorted(found)
