"""Labelled sentences or reviews: reading them from a file, and their fixed split into training and test."""

import hashlib
import os
from typing import IO, Any, Literal

import numpy as np
import polars as pl

from ..core.errors import InputError, LimitError
from ..core.settings import MAX_TOPICS
from ..reading.files.sources import read_table
from ..text.tokens import tokenise
from .polarities import POLARITIES, from_cells
from .spelling import with_one_spelling

UNCLASSIFIABLE = "unclassifiable"
MAX_LABELS = 200_000
LABEL_SCHEMA = pl.Schema(
    {
        "entry": pl.String(),
        "review": pl.String(),
        "text": pl.String(),
        "split": pl.String(),
        "rater": pl.String(),
        "aspects": pl.List(pl.String()),
        "polarities": POLARITIES,
    }
)
"""One row per entry and rater. An entry is a sentence or a whole review; no aspects means unclassifiable."""

GoldSource = str | os.PathLike[str] | pl.DataFrame
Split = Literal["train", "test"]


def split_of(review: str) -> Split:
    """Half of all reviews are test reviews, by id alone, so no later sample can move one into training."""
    return "test" if hashlib.blake2b(review.encode(), digest_size=1, person=b"gold").digest()[0] % 2 else "train"


def read_sheet(source: str | os.PathLike[str] | IO[bytes]) -> pl.DataFrame:
    """A file in any format that reviews may have, as text columns with lower-case names."""
    table = read_table(source)
    return table.select(**{name.strip().lower(): pl.nth(at) for at, name in enumerate(table.columns)})


def split_aspects(cell: pl.Expr) -> pl.Expr:
    """`service; room` as a list. An empty cell and the word `unclassifiable` give an empty list."""
    name = pl.element().str.strip_chars()
    named = name.filter((name != "") & (name.str.to_lowercase() != UNCLASSIFIABLE))
    return cell.fill_null("").str.split(";").list.eval(named).list.unique(maintain_order=True)


def read_labels(source: GoldSource) -> pl.DataFrame:
    """A table with `LABEL_SCHEMA`, from the columns text and aspects, and optionally review_id, rater and split.

    The answers of spot checks are left out. They are no sample of the reviews, and tell of one topic alone.
    """
    table = _as_table(source)
    table = table.filter(~_is_answer(table))
    if table.height > MAX_LABELS:
        raise LimitError(f"The labels have {table.height:,} rows; the limit is {MAX_LABELS:,}. Use a sample of them.")
    if table.schema == LABEL_SCHEMA:
        return table
    if missing := [name for name in ("text", "aspects") if name not in table.columns]:
        raise InputError(
            f"The labels have no column named {' or '.join(missing)}. Give the columns text and aspects, "
            "with several aspects separated by semicolons."
        )

    def first(*names: str) -> list[pl.Expr]:
        return [pl.col(name).cast(pl.String) for name in names if name in table.columns]

    text = pl.col("text").cast(pl.String).fill_null("")
    review = pl.coalesce(*first("review_id", "review", "id"), text)
    same_text = pl.concat_str(review, *first("sentence_no"), text, separator="\n", ignore_nulls=True)
    entry = pl.coalesce(*first("entry"), same_text) if first("rater") else pl.int_range(1, pl.len() + 1)
    polarities = table.select(_joined(table, "polarities")).to_series()
    table = table.select(
        entry=entry.cast(pl.String),
        review=review,
        text=text,
        split=pl.coalesce(*first("split"), review.map_elements(split_of, pl.String)).str.strip_chars(),
        rater=pl.coalesce(*first("rater"), pl.lit("")),
        aspects=split_aspects(_joined(table, "aspects")),
    )
    table = with_one_spelling(table)
    _check(table)
    given = polarities if polarities.count() else pl.Series([None] * table.height, dtype=pl.String)
    return table.with_columns(from_cells(given, table["aspects"]))


def read_answers(source: GoldSource) -> pl.DataFrame:
    """The rows that a spot check wrote, which have an `asked`: review, text, aspects and asked."""
    table = _as_table(source)
    lists = {name: split_aspects(_joined(table, name)) for name in ("aspects", "asked")}
    text = _joined(table, "text")
    answers = table.filter(_is_answer(table), text.is_not_null())
    return answers.with_columns(review=pl.coalesce(_joined(table, "review_id"), text), text=text, **lists).select(
        "review", "text", *lists
    )


def _is_answer(table: pl.DataFrame) -> pl.Expr:
    return _joined(table, "asked").fill_null("").str.strip_chars() != ""


def _joined(table: pl.DataFrame, name: str) -> pl.Expr:
    """A column as text, with semicolons between the items of a list. Null if the table lacks it."""
    if name not in table.columns:
        return pl.lit(None, pl.String)
    return pl.col(name).list.join(";") if table.schema[name] == pl.List else pl.col(name).cast(pl.String)


def _as_table(source: Any) -> pl.DataFrame:
    """pandas frames and dicts are read as a file is, so their lists of aspects first become text: `service;rooms`."""

    def joined(cell: Any) -> Any:
        return ";".join(map(str, cell)) if isinstance(cell, list | tuple | set | np.ndarray) else cell

    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return source.lazy().collect()
    if hasattr(source, "itertuples"):
        source = source.assign(
            **{name: source[name].map(joined) for name in ("aspects", "polarities") if name in source}
        )
    elif isinstance(source, list | tuple):
        source = [{key: joined(cell) for key, cell in row.items()} if isinstance(row, dict) else row for row in source]
    return read_sheet(source)


def _check(labels: pl.DataFrame) -> None:
    faults = {
        "has no text. Fill it in or remove the row": pl.col("text").str.strip_chars() == "",
        "has its aspects in brackets. Write them as in service;room": pl.col("aspects")
        .list.first()
        .str.starts_with("["),
        "has a split other than train or test. Correct it": ~pl.col("split").is_in(["train", "test"]),
        "puts a review in both splits. Keep each in one": pl.col("split") != pl.col("split").first().over("review"),
        "repeats an entry for the same rater. Keep one row": ~pl.struct("entry", "rater").is_first_distinct(),
    }
    for message, fault in faults.items():
        if rows := labels.select(fault.arg_true()).to_series().to_list():
            raise InputError(f"Row {rows[0] + 1} of the labels {message}.")
    if (names := len(aspect_names(labels))) > MAX_TOPICS:
        raise LimitError(f"The labels name {names:,} aspects; the limit is {MAX_TOPICS}. Separate them by semicolons.")


def aspect_names(labels: pl.DataFrame) -> list[str]:
    return sorted(labels["aspects"].explode().drop_nulls().unique())


def sentence_spans(texts: pl.Series) -> pl.DataFrame:
    """One row per sentence: the `row` of its text, and its `start` and `stop` there."""
    tokens = tokenise(texts)
    first_clauses = tokens.sentence_start[:-1]
    start, stop = tokens.sentence_spans(first_clauses).T
    return pl.DataFrame({"row": tokens.clause_review[first_clauses], "start": start, "stop": stop})
