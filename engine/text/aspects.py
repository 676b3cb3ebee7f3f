"""Where seed words come from: a file, a mapping, or the built-in pack that fits the corpus."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import InputError, LimitError
from ..core.settings import MAX_TOPICS
from .matching import TermMatcher
from .seeds import claim_terms, parse_seeds, seed_phrases
from .stop_words import ENGLISH, Languages
from .tokens import Tokens

Seeds = dict[str, list[str]]

MAX_SEEDS = 5000
LONGEST_SEED = 100
LONGEST_FILE = 1 << 20
SAMPLE = 3000
LEAST_FIT = 0.15
"""The share of reviews that must use one of a pack's signs: the words that show what kind of business is reviewed."""
LEAST_SIGNS = 4
"""How many different signs must occur, so that one word shared with another trade is not enough."""

_PACKS = files(__package__) / "packs"
_EXAMPLE = 'as in service = ["staff", "front desk", "help*"]'


@dataclass(frozen=True)
class ChosenAspects:
    seeds: Seeds
    pack: str | None
    notes: list[str]


def pack_names() -> list[str]:
    return sorted(path.name.removesuffix(".toml") for path in _PACKS.iterdir() if path.name.endswith(".toml"))


def load_pack(name: str) -> Seeds:
    return {aspect: list(seeds) for aspect, seeds in _pack(name)["aspects"].items()}


@cache
def _pack(name: str) -> dict[str, Any]:
    if name not in pack_names():
        raise InputError(
            f"There is no aspect pack called {name[:60]!r}. Choose from {', '.join(pack_names())} or none, "
            "or give seed words of your own."
        )
    return tomllib.loads((_PACKS / f"{name}.toml").read_text("utf-8"))


def choose_aspects(setting: str | Seeds | None, tokens: Tokens) -> ChosenAspects:
    """A string is a pack's name or "none", never a path. Without a setting, the pack that fits best, if any does."""
    if isinstance(setting, dict):
        return ChosenAspects(check_aspects(setting), None, [])
    if setting == "none":
        return ChosenAspects({}, None, [])
    if setting is not None:
        return ChosenAspects(load_pack(setting), setting, [])
    fits = pack_fits(tokens)
    best = max(fits, key=fits.__getitem__)
    if fits[best] < LEAST_FIT:
        note = "No built-in aspect pack fits these reviews, so all topics are free. Give seed words to name your own."
        return ChosenAspects({}, None, [note])
    note = f"The aspects are those of the {best} pack, because {fits[best]:.0%} of reviews use words typical of it."
    return ChosenAspects(load_pack(best), best, [note])


def pack_fits(tokens: Tokens) -> dict[str, float]:
    """By pack, the share of sampled reviews that are in English and use one of the pack's signs."""
    sample = tokens.sample(SAMPLE)
    words = sample.types.gather(np.unique(sample.words)).to_list()
    english = Languages(sample).of_review == ENGLISH
    fits = {}
    for name in pack_names():
        signs = parse_seeds({name: _pack(name)["signs"]})
        terms = list(claim_terms(signs, words + seed_phrases(signs, words)))
        found, start = TermMatcher(terms).match(sample)
        users = np.count_nonzero(np.diff(start[sample.review_clause_start])[english])
        fits[name] = float(users / len(sample)) if len(np.unique(found)) >= LEAST_SIGNS else 0.0
    return fits


def read_aspects(path: str | Path) -> Seeds:
    """The `[aspects]` table of a TOML file."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(LONGEST_FILE + 1)
    except OSError as error:
        raise InputError(
            f"Cannot read the aspects file {path}: {error.strerror}. "
            f"Give a TOML file or one of the packs {', '.join(pack_names())}."
        ) from error
    if len(data) > LONGEST_FILE:
        raise LimitError(f"The aspects file {path} is over the limit of 1 MB. Check that it is the right file.")
    try:
        document = tomllib.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"The aspects file {path} is not UTF-8 TOML: {error}. Under [aspects], write lines {_EXAMPLE}."
        ) from error
    if not isinstance(document.get("aspects"), dict):
        raise InputError(f"The aspects file {path} has no [aspects] table. Add that line, then lines {_EXAMPLE}.")
    return check_aspects(document["aspects"])


def check_aspects(aspects: dict[str, Any]) -> Seeds:
    """A checked copy of the aspects. Raises `InputError` at the first fault."""
    if not aspects:
        raise InputError(f"No aspects are listed. List some, {_EXAMPLE}, or choose 'none' for free topics alone.")
    if len(aspects) >= MAX_TOPICS:
        raise LimitError(f"{len(aspects)} aspects are over the limit of {MAX_TOPICS - 1}. Merge some.")
    for aspect, seeds in aspects.items():
        if not re.fullmatch(r"\w[^\x00-\x1f/\\]{0,59}(?<!\s)", aspect):
            raise InputError(
                f"{aspect[:70]!r} cannot be an aspect's id. Begin it with a letter or digit, "
                "and keep it to 60 characters on one line, with no slash and no space at the end."
            )
        if not isinstance(seeds, list) or not seeds or not all(isinstance(seed, str) for seed in seeds):
            raise InputError(f"The aspect {aspect} needs a list of one or more seeds in quotes, {_EXAMPLE}.")
    if sum(map(len, aspects.values())) > MAX_SEEDS:
        raise LimitError(f"The aspects have more seeds than the limit of {MAX_SEEDS:,}. Keep the most telling ones.")
    for aspect, seeds in aspects.items():
        if any(len(seed) > LONGEST_SEED for seed in seeds):
            raise LimitError(f"A seed of {aspect} is over the limit of {LONGEST_SEED} characters. Shorten it.")
    ids = list(aspects)
    for seed in parse_seeds(aspects):
        where = f"The seed {seed.written!r} of {ids[seed.aspect]}"
        if not seed.term:
            raise InputError(f"{where} holds no word, or only states a rating. Remove it.")
        if "*" in seed.written.rstrip()[:-1]:
            raise InputError(f"{where} has a * before its end. Only a seed's ending can be left open, as in 'help*'.")
        if re.search("[,;]", seed.written):
            raise InputError(f"{where} holds a comma or semicolon. Quote each seed on its own, {_EXAMPLE}.")
        if seed.is_prefix and len(seed.term.rpartition(" ")[2]) < 2:
            raise InputError(f"{where} would match too many words. Give at least two letters before the *.")
    return {aspect: list(seeds) for aspect, seeds in aspects.items()}
