"""How far raters agree, and the three gold sets that their labels give (Palese and Piccoli 2020, section 3)."""

from dataclasses import replace
from typing import Literal, get_args

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from ..arrays import Array
from ..errors import InputError
from ..reading.table import Reviews
from .gold import UNCLASSIFIABLE, GoldSource, Split, aspect_names, indicators, read_labels
from .report import Report

GoldKind = Literal["inclusive", "full", "partial"]
GOLD_KINDS: tuple[GoldKind, ...] = get_args(GoldKind)
SHORTEST_CLUE, LONGEST_CLUE = 20, 100
"""How many characters of a sentence are used to find its review."""


class AspectAgreement(BaseModel):
    aspect: str
    entries: int = Field(description="Entries to which at least one rater gave it.")
    unanimous: int = Field(description="Entries to which all their raters gave it.")
    kappa: float | None


class GoldSetSize(BaseModel):
    kind: GoldKind
    entries: int
    labels: int


class Agreement(Report):
    raters: int
    entries: int = Field(description="Entries that two or more raters labelled; with one rater, all of theirs.")
    kappa: float | None = Field(description="Fleiss' kappa. Null with one rater, or if the labels never vary.")
    aspects: list[AspectAgreement]
    sets: list[GoldSetSize]


def tally(labels: pl.DataFrame) -> pl.DataFrame:
    """One row per entry that enough raters labelled: `raters`, and the aspects that `any` and `all` of them gave."""
    given = pl.col("given")
    return (
        labels.group_by("entry", maintain_order=True)
        .agg(
            pl.col("review", "text", "split").first(),
            raters=pl.len(),
            given=pl.col("aspects").explode().drop_nulls(),
            unclassified=(pl.col("aspects").list.len() == 0).sum(),
        )
        .filter(pl.col("raters") >= min(2, labels["rater"].n_unique()))
        .pipe(_with_unanimous)
        .with_columns(any=given.list.unique(maintain_order=True))
    )


def _with_unanimous(entries: pl.DataFrame) -> pl.DataFrame:
    unanimous = [
        [aspect for aspect in dict.fromkeys(given) if given.count(aspect) == raters]
        for given, raters in entries.select("given", "raters").iter_rows()
    ]
    return entries.with_columns(all=pl.Series(unanimous, dtype=pl.List(pl.String)))


def gold_set(labels: pl.DataFrame, kind: GoldKind = "inclusive") -> pl.DataFrame:
    """One row per entry: entry, review, text, split, aspects.

    Inclusive keeps every aspect that any rater gave. Full keeps the entries that all labelled alike. Partial keeps
    the aspects that all gave, and drops an entry on which they share nothing.
    """
    if kind not in GOLD_KINDS:
        raise InputError(f"There is no gold set {kind!r}. Choose from {', '.join(GOLD_KINDS)}.")
    alike = pl.col("any").list.len() == pl.col("all").list.len()
    keep = {"inclusive": pl.lit(True), "full": alike, "partial": alike | (pl.col("all").list.len() > 0)}[kind]
    aspects = pl.col("any" if kind == "inclusive" else "all")
    return tally(labels).filter(keep).select("entry", "review", "text", "split", aspects=aspects)


def fleiss_kappa(votes: Array, raters: Array) -> float | None:
    """Kappa from (entries, categories) votes and each entry's number of raters.

    Each category is a yes-or-no question, and observed and chance disagreement are summed over them. When every
    rater picks one category this is Fleiss' (1971) statistic. It also allows several, and unequal numbers of raters.
    """
    raters = raters[:, None].astype(float)
    if not len(votes) or raters.min() < 2:
        return None
    share = (votes / raters).mean(axis=0)
    chance = (share * (1 - share)).sum()
    observed = (votes * (raters - votes) / (raters * (raters - 1))).mean(axis=0).sum()
    return float(1 - observed / chance) if chance > 0 else None


def agreement(source: GoldSource) -> Agreement:
    """Kappa overall and per aspect, and the size of each gold set, from labels with a `rater` column."""
    labels = read_labels(source)
    entries = tally(labels)
    names = aspect_names(labels)
    raters = entries["raters"].to_numpy()
    votes = np.column_stack([indicators(entries["given"], names), entries["unclassified"].to_numpy()])
    sets = {kind: gold_set(labels, kind)["aspects"] for kind in GOLD_KINDS}
    return Agreement(
        raters=labels["rater"].n_unique(),
        entries=entries.height,
        kappa=fleiss_kappa(votes, raters),
        aspects=[
            AspectAgreement(
                aspect=name,
                entries=int((column > 0).sum()),
                unanimous=int((column == raters).sum()),
                kappa=fleiss_kappa(column[:, None], raters),
            )
            for name, column in zip([*names, UNCLASSIFIABLE], votes.T, strict=True)
        ],
        sets=[GoldSetSize(kind=kind, entries=len(got), labels=int(got.list.len().sum())) for kind, got in sets.items()],
    )


def read_gold(source: GoldSource, kind: GoldKind = "inclusive", split: Split | None = None) -> pl.DataFrame:
    """One gold set of a file or table of labels, or one split of it. Refuses a set with nothing to score."""
    gold = gold_set(read_labels(source), kind)
    if split:
        gold = gold.filter(pl.col("split") == split)
    if not aspect_names(gold):
        where = f"The {split} split of the {kind} set" if split else f"The {kind} set"
        raise InputError(
            f"{where} has no entry with an aspect. Label more entries; with several raters, the same ones."
        )
    return gold


def trace(entries: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    """The entries, where one that came without a review's id gets that of the only review that holds its text."""
    text = pl.col("text")
    clue = pl.when(pl.col("review") == text, text.str.len_chars() >= SHORTEST_CLUE).then(text.str.head(LONGEST_CLUE))
    clues = entries.select(clue.drop_nulls().unique()).to_series().to_list()
    if not clues:
        return entries
    found = table.select("id", clue=text.str.extract_many(clues, overlapping=True).list.unique())
    found = found.explode("clue").drop_nulls().filter(pl.col("clue").is_unique())
    owner = clue.replace_strict(found["clue"], found["id"], default=None, return_dtype=pl.String)
    return entries.with_columns(review=pl.coalesce(owner, "review"))


def hold_out(reviews: Reviews, entries: pl.DataFrame) -> Reviews:
    """Keep the entries' reviews, known by id or by their text, out of any fit."""
    held = pl.lit(False)
    if "text" in entries.columns:
        entries, held = trace(entries, reviews.table), pl.col("text").is_in(entries["text"].implode())
    held |= pl.col("id").is_in(entries["review"].implode())
    before = pl.col("held_out") if "held_out" in reviews.table.columns else pl.lit(False)
    return replace(reviews, table=reviews.table.with_columns(held_out=held | before))


def saw_held_out(earlier: pl.DataFrame, table: pl.DataFrame) -> bool:
    """Whether a fit of the `earlier` reviews was trained on any that `hold_out` has marked in this table."""
    if "held_out" not in table.columns:
        return False
    return table.filter("held_out")["id"].is_in(earlier.filter(~pl.col("held_out"))["id"].implode()).any()


def teach(reviews: Reviews, source: GoldSource) -> tuple[Reviews, pl.DataFrame]:
    """What a fit may see of these labels: the reviews with the test split held out, and the training split."""
    labels = read_labels(source)
    return hold_out(reviews, labels.filter(pl.col("split") == "test")), read_gold(labels, split="train")


def taught(reviews: Reviews, spans: pl.DataFrame | None) -> tuple[Reviews, pl.DataFrame | None]:
    """The same, from labels that hold offsets and no text: review, start, stop, aspects, asked and split."""
    if spans is None:
        return reviews, None
    test = spans.filter(pl.col("split") == "test").select("review")
    texts = reviews.table.select(review="id", text="text")
    train = spans.join(test, "review", "anti", maintain_order="left").join(texts, "review", maintain_order="left")
    excerpt = pl.col("text").str.slice("start", pl.col("stop") - pl.col("start"))
    return hold_out(reviews, test), train.select(excerpt, "aspects", "asked")
