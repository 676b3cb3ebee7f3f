"""Which trade a corpus is of, by what its clauses mean."""

import tomllib
from importlib.resources import files

import numpy as np

from ..core.arrays import Array
from ..text.aspect_packs import load_pack, pack_names
from .built_in import example_vectors
from .classifier import evening_weights, fit_classifier
from .encoder import Encoder

GENERAL_EACH = 20
LEAST_TELLING = 0.4
"""A clause gives a trade away when that trade's chance is at least this."""


def general_examples() -> list[str]:
    """Verdicts and narrative, drawn from every pack."""
    return [text for name in pack_names() for text in load_pack(name).other[:GENERAL_EACH]]


def trade_shares(vectors: Array, encoder: Encoder, threads: int) -> dict[str, float]:
    """By pack, its share of the clauses that give a trade away. The rest is that of trades with no pack."""
    no_pack = tomllib.loads((files("whystars.engine.text") / "examples/other_trades.toml").read_text("utf-8"))
    groups = [*(load_pack(name).typical for name in pack_names()), *no_pack.values(), general_examples()]
    examples = example_vectors(encoder, [text for group in groups for text in group], threads)
    answers = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    chances = fit_classifier(examples, answers, len(groups), 30, evening_weights(answers, 0.7)).chances(vectors)[:, :-1]
    votes = (chances * (chances >= LEAST_TELLING)).sum(axis=0)
    return dict(zip(pack_names(), (votes / max(votes.sum(), 1)).tolist(), strict=False))
