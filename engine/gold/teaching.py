"""What a fit may see of labelled reviews: it learns from the training split, and the test split is held out."""

from dataclasses import replace

import polars as pl

from ..models.registry import model_class
from ..reading.table import Reviews
from ..result.fit import Fit
from .agreement import gold_set, read_gold
from .gold_sets import GoldSource, aspect_names, read_answers, read_labels

SHORTEST_CLUE, LONGEST_CLUE = 20, 100
"""The fewest and the most leading characters of a labelled sentence that are used to search for its review."""


def with_review_ids(entries: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    """An entry that came without a review's id gets the id of the review that holds its text, if only one does."""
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
        entries, held = with_review_ids(entries, reviews.table), pl.col("text").is_in(entries["text"].implode())
    held |= pl.col("id").is_in(entries["review"].implode())
    before = pl.col("held_out") if "held_out" in reviews.table.columns else pl.lit(False)
    return replace(reviews, table=reviews.table.with_columns(held_out=held | before))


def saw_held_out(earlier: pl.DataFrame, table: pl.DataFrame) -> bool:
    """Whether a fit of the `earlier` reviews was trained on any that `hold_out` has marked in this table."""
    if "held_out" not in table.columns:
        return False
    return table.filter("held_out")["id"].is_in(earlier.filter(~pl.col("held_out"))["id"].implode()).any()


def teach(reviews: Reviews, source: GoldSource) -> tuple[Reviews, pl.DataFrame]:
    """What a fit may see of these labels: the reviews with the test split held out, and the training split.

    The answers of spot checks come first, unless they are of test reviews.
    """
    labels, answers = read_labels(source), read_answers(source)
    test = labels.filter(split="test")
    if answers.is_empty():
        return hold_out(reviews, test), read_gold(labels, split="train")
    train = gold_set(labels).filter(split="train")
    train = train.select("review", "text", "aspects", asked=pl.lit(aspect_names(train), pl.List(pl.String)))
    return hold_out(reviews, test), pl.concat([answers.join(test, "review", "anti", maintain_order="left"), train])


def has_learnt(fit: Fit) -> bool:
    """Whether the fit learnt from labels, so that only the test split can judge it."""
    return fit.scorer.learner is not None or model_class(fit.scorer.model).priors_came_from_labels(fit.record.details)


def teach_from_spans(reviews: Reviews, spans: pl.DataFrame) -> tuple[Reviews, pl.DataFrame]:
    """As `teach`, from labels that hold offsets and no text: review, start, stop, aspects, asked and split."""
    texts = reviews.table.select(review="id", text="text")
    train = training_spans(spans).join(texts, "review", maintain_order="left")
    excerpt = pl.col("text").str.slice("start", pl.col("stop") - pl.col("start"))
    return hold_out(reviews, spans.filter(split="test").select("review")), train.select(excerpt, "aspects", "asked")


def training_spans(spans: pl.DataFrame) -> pl.DataFrame:
    """All but the spans of test reviews. A review may have been corrected before a sample drew it for testing."""
    return spans.join(spans.filter(split="test"), "review", "anti", maintain_order="left")
