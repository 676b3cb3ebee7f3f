"""How far raters agree, and the three gold sets that their labels give (Palese and Piccoli 2020, section 3)."""

from typing import Literal, get_args

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from ..core.arrays import Array
from ..core.errors import InputError
from ..core.report import Report
from ..stats.scores import indicators
from .gold_sets import UNCLASSIFIABLE, GoldSource, Split, aspect_names, read_labels
from .polarities import POLARITIES, agreed

GoldKind = Literal["inclusive", "full", "partial"]
GOLD_KINDS: tuple[GoldKind, ...] = get_args(GoldKind)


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
            "polarities",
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
    """One row per entry: entry, review, text, split, aspects, polarities.

    Inclusive keeps every aspect that any rater gave. Full keeps the entries that all labelled alike. Partial keeps
    the aspects that all gave, and drops an entry on which they share nothing. Complaints and praise are those that
    any rater found in the inclusive set, and that all found in the others.
    """
    if kind not in GOLD_KINDS:
        raise InputError(f"There is no gold set {kind!r}. Choose from {', '.join(GOLD_KINDS)}.")
    alike = pl.col("any").list.len() == pl.col("all").list.len()
    keep = {"inclusive": pl.lit(True), "full": alike, "partial": alike | (pl.col("all").list.len() > 0)}[kind]
    aspects = pl.col("any" if kind == "inclusive" else "all")
    entries = (
        tally(labels).filter(keep).select("entry", "review", "text", "split", aspects.alias("aspects"), "polarities")
    )
    rows = entries.select("polarities", "aspects").iter_rows()
    polarities = [agreed(by_rater, names, unanimous=kind != "inclusive") for by_rater, names in rows]
    return entries.with_columns(polarities=pl.Series(polarities, dtype=POLARITIES))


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
