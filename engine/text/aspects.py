"""Aspects as a user gives them, in a file or a mapping, and the checks that they must pass."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import ValidationError

from ..core.errors import InputError, LimitError
from ..core.settings import MAX_TOPICS, Aspect, GivenAspects
from .aspect_packs import pack_names
from .function_words import NEGATIONS, function_words
from .restating import VERDICT_WORDS
from .seeds import parse_seeds
from .stop_words import Languages
from .tokens import tokenise

Seeds = dict[str, list[str]]

MAX_SEEDS = 5000
LONGEST_SEED = 100
MAX_EXAMPLES = 2000
LONGEST_EXAMPLE = 400
LONGEST_FILE = 1 << 20

_EXAMPLE = 'as in service = ["staff", "front desk", "help*"]'


def as_tables(aspects: GivenAspects) -> dict[str, Aspect]:
    return {name: one if isinstance(one, Aspect) else Aspect(seeds=one) for name, one in aspects.items()}


def seeds_of(aspects: GivenAspects | Mapping[str, Aspect]) -> Seeds:
    """For matching by words alone. An aspect that has no seeds gets the words that describe it."""
    return {name: one.seeds or content_words(one) for name, one in as_tables(dict(aspects)).items()}


def content_words(aspect: Aspect) -> list[str]:
    """The words of its description, or failing that of its examples, that can name a subject."""
    tokens = tokenise(pl.Series([aspect.about or ". ".join(aspect.examples)]))
    left_out = list(function_words().values())[Languages(tokens).main] | NEGATIONS | VERDICT_WORDS
    words = dict.fromkeys(tokens.types.gather(tokens.words))
    return [word for word in words if word not in left_out and len(word) > 1 and word.isalpha()]


def read_aspects(path: str | Path) -> GivenAspects:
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


def check_aspects(aspects: Mapping[str, Any]) -> GivenAspects:
    """A checked copy of the aspects. Raises `InputError` at the first fault."""
    if not aspects:
        raise InputError(f"No aspects are listed. List some, {_EXAMPLE}, or choose 'none' for free topics alone.")
    if len(aspects) >= MAX_TOPICS:
        raise LimitError(f"{len(aspects)} aspects are over the limit of {MAX_TOPICS - 1}. Merge some.")
    for aspect in aspects:
        if not re.fullmatch(r"\w[^\x00-\x1f/\\]{0,59}(?<!\s)", aspect):
            raise InputError(
                f"{aspect[:70]!r} cannot be an aspect's id. Begin it with a letter or digit, "
                "and keep it to 60 characters on one line, with no slash and no space at the end."
            )
    checked = {aspect: _checked(aspect, given) for aspect, given in aspects.items()}
    tables = as_tables(checked)
    if sum(len(one.examples) for one in tables.values()) > MAX_EXAMPLES:
        raise LimitError(f"The aspects have more examples than the limit of {MAX_EXAMPLES:,}. Keep the most varied.")
    _check_seeds({aspect: one.seeds for aspect, one in tables.items()})
    return checked


def _checked(aspect: str, given: Any) -> list[str] | Aspect:
    if isinstance(given, list) and given and all(isinstance(seed, str) for seed in given):
        return list(given)
    if not isinstance(given, dict | Aspect):
        raise InputError(
            f"The aspect {aspect} needs a list of one or more seeds in quotes, {_EXAMPLE}, "
            "or a table with about, seeds or examples."
        )
    try:
        table = Aspect.model_validate(given)
    except ValidationError as error:
        raise InputError(
            f"The aspect {aspect} cannot have this {str(error.errors()[0]['loc'][0])[:60]!r}. "
            "Its table takes about, which is one text in quotes, and seeds and examples, which are lists of them."
        ) from error
    sentences = [table.about, *table.examples] if table.about else table.examples
    if not (sentences or table.seeds):
        raise InputError(f"The aspect {aspect} is empty. Give it about, seeds or examples.")
    for sentence in sentences:
        if not re.search(r"\w", sentence):
            raise InputError(f"The description or an example of {aspect} holds no word. Remove it.")
        if len(sentence) > LONGEST_EXAMPLE:
            raise LimitError(
                f"The description or an example of {aspect} is over the limit of {LONGEST_EXAMPLE} characters. "
                "Shorten it to one sentence."
            )
    return table


def _check_seeds(aspects: Seeds) -> None:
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
