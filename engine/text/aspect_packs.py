"""The built-in aspects of each trade."""

import tomllib
from functools import cache
from importlib.resources import files

import numpy as np
from pydantic import BaseModel

from ..core.errors import InputError
from ..core.settings import Aspect
from .matching import TermMatcher
from .seeds import claim_terms, parse_seeds, seed_phrases
from .stop_words import ENGLISH, Languages
from .tokens import Tokens

SAMPLE = 3000
LEAST_SIGNS = 4
"""How many different signs must occur, so that one word shared with another trade is not enough."""

_PACKS = files(__package__) / "packs"


class Pack(BaseModel, frozen=True):
    signs: list[str]
    """Words that give the trade away."""
    typical: list[str]
    """Sentences that give the trade away."""
    other: list[str]
    """Clauses of this trade's reviews that are about none of its aspects: verdicts and narrative."""
    aspects: dict[str, Aspect]


def pack_names() -> list[str]:
    return sorted(path.name.removesuffix(".toml") for path in _PACKS.iterdir() if path.name.endswith(".toml"))


@cache
def load_pack(name: str) -> Pack:
    """The result is shared between callers, so do not change it."""
    if name not in pack_names():
        raise InputError(
            f"There is no aspect pack called {name[:60]!r}. Choose from {', '.join(pack_names())} or none, "
            "or give aspects of your own."
        )
    return Pack.model_validate(tomllib.loads((_PACKS / f"{name}.toml").read_text("utf-8")))


def shares_with_signs(tokens: Tokens) -> dict[str, float]:
    """By pack, the share of sampled reviews that are in English and hold one of its signs."""
    sample = tokens.sample(SAMPLE)
    words = sample.types.gather(np.unique(sample.words)).to_list()
    english = Languages(sample).of_review == ENGLISH
    shares = {}
    for name in pack_names():
        signs = parse_seeds({name: load_pack(name).signs})
        terms = list(claim_terms(signs, words + seed_phrases(signs, words)))
        found, start = TermMatcher(terms).match(sample)
        users = np.count_nonzero(np.diff(start[sample.review_clause_start])[english])
        shares[name] = float(users / len(sample)) if len(np.unique(found)) >= LEAST_SIGNS else 0.0
    return shares
