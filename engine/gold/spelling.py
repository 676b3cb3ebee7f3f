"""People write an aspect in many ways: "Front desk", "front-desk" and `front_desk` are all the same one."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

import polars as pl


def aspect_key(name: str) -> str:
    """Equal for names that differ only in case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", name).casefold()).strip()


def ids_meant(written: Iterable[str], topics: Mapping[str, str]) -> dict[str, str]:
    """The topic id that each written name stands for, leaving out names of no topic. `topics` has names by id.

    An exact id comes first, then an id in another spelling, then a topic's name.
    """
    by_key = {aspect_key(name): id for id, name in topics.items()} | {aspect_key(id): id for id in topics}
    return {name: id for name in written if (id := name if name in topics else by_key.get(aspect_key(name)))}


def with_topic_ids(labels: pl.DataFrame, topics: Mapping[str, str]) -> pl.DataFrame:
    """The labels with their aspects written as topic ids. `topics` has names by id. Other aspects stay as they are."""
    columns = [column for column in ("aspects", "asked") if column in labels.columns]
    written = {name for column in columns for name in labels[column].explode().drop_nulls().unique()}
    return _respell(labels, columns, ids_meant(written, topics))


def with_one_spelling(labels: pl.DataFrame) -> pl.DataFrame:
    """The labels with each aspect written as it is where it first occurs."""
    first: dict[str, str] = {}
    written = labels["aspects"].explode().drop_nulls().unique(maintain_order=True)
    return _respell(labels, ["aspects"], {name: first.setdefault(aspect_key(name), name) for name in written})


def _respell(labels: pl.DataFrame, columns: Sequence[str], spellings: dict[str, str]) -> pl.DataFrame:
    changed = {old: new for old, new in spellings.items() if old != new}
    if not changed:
        return labels
    return labels.with_columns(
        pl.col(columns).list.eval(pl.element().replace(changed)).list.unique(maintain_order=True)
    )
