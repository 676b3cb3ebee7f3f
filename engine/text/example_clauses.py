"""The model-written clauses in the folder `examples`."""

from collections.abc import Sequence
from importlib.resources import files

import numpy as np
import polars as pl

from ..core.arrays import Array
from .clause_texts import plain


def example_groups(name: str) -> list[list[str]]:
    """The lines of one file, in the groups that blank lines part."""
    groups = ([line for line in block if line and not line.startswith("#")] for block in _blocks(name))
    return list(filter(None, groups))


def example_headings(name: str) -> list[str]:
    """For a file whose groups each open with a comment, those comments."""
    return [block[0].removeprefix("# ") for block in _blocks(name) if not block[-1].startswith("#")]


def _blocks(name: str) -> list[list[str]]:
    text = (files(__package__) / "examples" / f"{name}.txt").read_text("utf-8")
    return [block.splitlines() for block in text.split("\n\n")]


def example_lines(name: str) -> list[str]:
    return [line for group in example_groups(name) for line in group]


def numbered(groups: Sequence[Sequence[str]]) -> tuple[list[str], Array]:
    """Every clause in the form that is read for meaning, and the number of its group."""
    texts = plain(pl.Series([line for group in groups for line in group], dtype=pl.String))
    return texts.to_list(), np.repeat(np.arange(len(groups)), [len(group) for group in groups])
