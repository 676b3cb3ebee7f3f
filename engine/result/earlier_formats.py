"""Brings the parts of a fit that an earlier release stored up to today's format."""

import re
from typing import Any

import numpy as np
import polars as pl

from ..core.annotations import MENTION_SCHEMA
from ..text.tokens import tokenise_whole


def record_from_format_1(record: dict[str, Any]) -> dict[str, Any]:
    topics = [topic | {"named_automatically": _looks_automatic(topic)} for topic in record["topics"]]
    return record | {"effects": record["terms"], "topics": topics}


def _looks_automatic(topic: dict[str, Any]) -> bool:
    """Format 1 does not say who named a topic. An automatic name was a list of the topic's words, in lower case."""
    name: str = topic["name"]
    # A re-fit kept a free topic's name, so the name need not be among its present top words.
    listed = ", " in name or (bool(re.fullmatch(r"t[0-9]+", topic["id"])) and name != topic["id"])
    return listed and name == name.lower()


def mentions_from_format_1(mentions: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    """Format 1 kept no sentence boundaries, so the reviews are split once more to find them."""
    tokens = tokenise_whole(texts)
    review = np.repeat(np.arange(len(tokens), dtype=np.int64), np.diff(tokens.review_clause_start))
    clause_keys = review << 32 | tokens.clause_span[:, 0]
    mention_keys = mentions["review"].to_numpy().astype(np.int64) << 32 | mentions["start"].to_numpy()
    start, stop = tokens.sentence_spans(np.searchsorted(clause_keys, mention_keys, side="right") - 1).T
    return mentions.with_columns(sentence_start=start, sentence_stop=stop).select(*MENTION_SCHEMA)
