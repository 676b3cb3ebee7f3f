"""Score any fit on a gold set, beside keyword match and the majority label."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from ..core.annotations import LIKELY
from ..core.arrays import Array
from ..core.errors import InputError
from ..core.record import LABEL_KINDS
from ..core.report import Estimate, Report
from ..result.fit import Fit
from ..stats.scores import Counts, count, estimate, indicators, resample
from .agreement import Agreement, GoldKind, agreement, read_gold
from .gold_sets import UNCLASSIFIABLE, GoldSource, Split, aspect_names, read_labels
from .matching import found_aspects, keyword_match, topics_for_aspects
from .polarities import labelled_as
from .polarity_scores import PolarityScore, polarity_scores
from .spelling import aspect_key
from .stored_labels import locate, stored_mentions
from .teaching import has_learnt, with_review_ids

Method = Literal["model", "keyword match", "majority label"]


class MethodScore(BaseModel):
    method: Method
    accuracy: Estimate = Field(description="Palese and Piccoli's: right answers over all entries and aspects.")
    macro_f1: Estimate


class AspectScore(BaseModel):
    aspect: str
    method: Method
    labelled: int
    found: int
    accuracy: Estimate
    precision: Estimate | None
    recall: Estimate
    f1: Estimate


class AspectMatch(BaseModel):
    aspect: str
    topics: list[str] = Field(description="The fit's topics that stand for it.")
    keywords: list[str] = Field(description="What keyword match looks for.")


class Confusion(BaseModel):
    labelled: str
    found: str
    entries: int


class Mistake(BaseModel):
    entry: str
    text: str
    labelled: list[str]
    missed: list[str]
    extra: list[str]


class Evaluation(Report):
    """Intervals are 95%, and allow for sentences that share a review."""

    kind: GoldKind
    split: Split | Literal["all"]
    entries: int
    seen: int = Field(description="Entries of reviews that the fit was trained on.")
    unread: int = Field(0, description="Labelled entries that are left out, as the fit has not read their reviews.")
    learnt: bool = Field(description="The fit learnt from labels, so only the test split judges it fairly.")
    macro_f1: float
    keyword_macro_f1: float
    gain: Estimate = Field(description="The model's macro-F1 less that of keyword match.")
    agreement: Agreement | None = Field(description="Null with one rater.")
    methods: list[MethodScore]
    aspects: list[AspectScore]
    matches: list[AspectMatch]
    confusion: list[Confusion]
    wrong: int = Field(description="Entries with a missed or an extra aspect.")
    mistakes: list[Mistake]
    polarities: list[PolarityScore] = Field([], description="Complaints and praise, if the labels have polarities.")


def evaluate(
    fit: Fit,
    gold: GoldSource,
    *,
    kind: GoldKind = "inclusive",
    split: Split | Literal["all"] | None = None,
    keywords: Mapping[str, Sequence[str]] | None = None,
    mistakes: int | None = None,
    stored: bool = False,
) -> Evaluation:
    """Compare the fit's aspects with the labels. `mistakes` caps how many wrong entries are listed.

    By default all entries count, or the test split if the fit learnt from labels. An aspect that is no topic's id or
    name is matched to topics by the other split's labels; scores of the training split never look at the test split.
    Keywords default to the matched topics' seeds, or else the aspect's name.

    With `stored`, the fit's answers are those that it gave in each entry's review, so no encoder is needed. Entries of
    reviews that it lacks are left out.
    """
    learnt = has_learnt(fit)
    split = split or ("test" if learnt else "all")
    labels, unread = read_labels(gold), 0
    if stored:
        found_in_fit = locate(fit, labels)["first"].is_not_null()
        labels, unread = labels.filter(found_in_fit), labels["entry"].filter(~found_in_fit).n_unique()
        if unread and labels.is_empty():
            raise InputError("This fit has read none of the labelled reviews. Choose a later fit.")
    names = aspect_names(read_gold(labels, kind, None if split == "all" else split))
    entries = read_gold(labels, kind)
    truth = indicators(entries["aspects"], names) > 0
    topics = fit.record.topics
    read = None if stored else fit.scorer.annotate(entries["text"])
    mentioned, *opinions = (
        (getattr(read, one or "mention") if read else stored_mentions(fit, entries, one)) >= LIKELY
        for one in (None, *LABEL_KINDS)
    )

    test = (entries["split"] == "test").to_numpy()
    one_split = split != "train" and (test.all() or not test.any())
    if one_split and not any(topics_for_aspects(topics, mentioned, names, truth, np.zeros_like(test))):
        raise InputError(
            "No aspect is a topic's id or name, and matching them to topics needs labels in both splits. "
            "Name the aspects as the fit does, or label more reviews and leave out the column split."
        )
    matched = topics_for_aspects(topics, mentioned, names, truth, ~test)
    for_training = topics_for_aspects(topics, mentioned, names, truth, test) if split == "all" else matched
    keep = np.ones_like(test) if split == "all" else test == (split == "test")
    found, *opinions = (
        np.where(test[:, None], found_aspects(said, matched), found_aspects(said, for_training))[keep]
        for said in (mentioned, *opinions)
    )
    entries, truth = entries.filter(keep), truth[keep]
    given = {aspect_key(name): words for name, words in (keywords or {}).items()}
    matches = [
        AspectMatch(
            aspect=name,
            topics=[topics[k].id for k in own],
            keywords=list(given.get(aspect_key(name)) or [seed for k in own for seed in topics[k].seeds] or [name]),
        )
        for name, own in zip(names, matched, strict=True)
    ]

    answers: dict[Method, Array] = {
        "model": found,
        "keyword match": keyword_match(entries["text"], {match.aspect: match.keywords for match in matches}),
        "majority label": majority_label(truth),
    }
    reviews = entries["review"].rank("dense").to_numpy().astype(np.int64) - 1
    scored = {method: (count(truth, got), resample(truth, got, reviews)) for method, got in answers.items()}
    (model, model_draws), (keyword, keyword_draws) = scored["model"], scored["keyword match"]
    wrong = np.flatnonzero((truth != found).any(axis=1))
    trained = fit.reviews.filter(~pl.col("held_out")).select(review="id", whole="text")
    seen = with_review_ids(entries, fit.reviews).join(trained, "review")
    return Evaluation(
        kind=kind,
        split=split,
        entries=entries.height,
        unread=unread,
        seen=seen.filter(pl.col("whole").str.contains(pl.col("text"), literal=True)).height,
        learnt=learnt,
        macro_f1=model.f1.mean(),
        keyword_macro_f1=keyword.f1.mean(),
        gain=estimate(model.f1.mean() - keyword.f1.mean(), (model_draws.f1 - keyword_draws.f1).mean(axis=1)),
        agreement=agreement(labels) if labels["rater"].n_unique() > 1 else None,
        methods=[_method_score(method, *counts) for method, counts in scored.items()],
        aspects=[_aspect_score(name, k, method, *scored[method]) for k, name in enumerate(names) for method in scored],
        matches=matches,
        confusion=list(_confusion(truth, found, names)),
        wrong=len(wrong),
        mistakes=list(_mistakes(entries, truth, found, names, wrong[:mistakes])),
        polarities=list(_polarity_scores(entries["polarities"], names, opinions, reviews)),
    )


def majority_label(truth: Array) -> Array:
    """The same answer for every entry: the commonest aspect, and any other that most entries have."""
    share = truth.mean(axis=0)
    return np.broadcast_to((share > 0.5) | (np.arange(len(share)) == share.argmax()), truth.shape)


def _polarity_scores(
    polarities: pl.Series, names: list[str], found: list[Array], reviews: Array
) -> Iterator[PolarityScore]:
    """On the entries that have polarities. `found` has the fit's complaints, and then its praise."""
    known = polarities.is_not_null().to_numpy()
    if polarities.list.len().sum():
        for kind, said in zip(LABEL_KINDS, found, strict=True):
            truth = labelled_as(kind, polarities, names)
            yield from polarity_scores(kind, names, truth[known], said[known], reviews[known])


def _method_score(method: Method, counts: Counts, draws: Counts) -> MethodScore:
    return MethodScore(
        method=method,
        accuracy=estimate(counts.accuracy.mean(), draws.accuracy.mean(axis=1)),
        macro_f1=estimate(counts.f1.mean(), draws.f1.mean(axis=1)),
    )


def _aspect_score(name: str, k: int, method: Method, counts: Counts, draws: Counts) -> AspectScore:
    found = counts.hit[k] + counts.extra[k]
    return AspectScore(
        aspect=name,
        method=method,
        labelled=counts.hit[k] + counts.missed[k],
        found=found,
        accuracy=estimate(counts.accuracy[k], draws.accuracy[:, k]),
        precision=estimate(counts.precision[k], draws.precision[:, k]) if found else None,
        recall=estimate(counts.recall[k], draws.recall[:, k]),
        f1=estimate(counts.f1[k], draws.f1[:, k]),
    )


def _confusion(truth: Array, found: Array, names: list[str]) -> Iterator[Confusion]:
    """A hit lies on the diagonal. Each missed aspect pairs with each extra one of its entry, or else with none."""

    def or_none(wrong: Array) -> Array:
        return np.column_stack([wrong, ~wrong.any(axis=1)]).astype(float)

    table = or_none(truth & ~found).T @ or_none(found & ~truth)
    np.fill_diagonal(table, [*(truth & found).sum(axis=0), (~(truth | found).any(axis=1)).sum()])
    names = [*names, UNCLASSIFIABLE]
    for (row, column), entries in np.ndenumerate(table):
        yield Confusion(labelled=names[row], found=names[column], entries=int(entries))


def _mistakes(entries: pl.DataFrame, truth: Array, found: Array, names: list[str], rows: Array) -> Iterator[Mistake]:
    def named(flags: Array) -> list[str]:
        return [names[k] for k in np.flatnonzero(flags)]

    for row, (entry, text) in zip(rows, entries[rows].select("entry", "text").iter_rows(), strict=True):
        missed, extra = named(truth[row] & ~found[row]), named(found[row] & ~truth[row])
        yield Mistake(entry=entry, text=text, labelled=named(truth[row]), missed=missed, extra=extra)
