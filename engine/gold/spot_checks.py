"""A spot check: a few random sentences of one topic or theme, each judged right or wrong."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal, TypeVar

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from ..core.annotations import LIKELY
from ..core.checked_rows import CheckedRow
from ..core.effect_kinds import costing_kind
from ..core.errors import InputError
from ..core.record import Record
from ..core.report import Estimate, Report
from ..result.fit import Fit
from ..result.theme_view import ThemeId, shown_themes, theme_index
from ..result.topic_lookup import asked_indices
from ..stats.intervals import all_together, rates
from .stored_labels import SIGNS

SomeReport = TypeVar("SomeReport", bound=Report)

SIZE = 20
FEWEST_ANSWERS = 10
"""An unfinished check has a precision once it has this many answers."""

Claim = Literal["complaint", "praise", "mention"]
Judgement = Literal["right", "wrong", "other side"]
"""`other side` is for a sentence that is about the subject, but is not the complaint or praise that was claimed."""
PHRASES: dict[Claim, str] = {"complaint": "a complaint about", "praise": "praise for", "mention": "about"}


@dataclass(frozen=True)
class Subject:
    """What a check is of."""

    id: str
    name: str
    claim: Claim
    is_theme: bool
    parts: tuple[str, ...]
    """Its own id and those merged into it, sorted. A check holds only for as long as these are the same."""
    topics: tuple[str, ...]
    """The topics that the answers teach."""

    @property
    def question(self) -> str:
        if self.is_theme:
            return f"Does it make the same point as “{self.name}”?"
        return f"Is it {PHRASES[self.claim]} {self.name}?"

    @property
    def judgements(self) -> tuple[Judgement, ...]:
        return ("right", "wrong") if self.is_theme or self.claim == "mention" else ("right", "wrong", "other side")


class SpotScore(BaseModel):
    """A stored check, as pages and reports show it."""

    id: str
    subject: str = Field(description="The id of the topic or theme.", examples=["service"])
    name: str
    is_theme: bool
    claim: Claim
    sentences: int = Field(examples=[SIZE])
    answered: int = Field(examples=[SIZE])
    precision: Estimate | None = Field(description="The share that were right. Null until there are enough answers.")
    applies: bool = Field(description="False while a merge, or its undoing, has changed its subject.", examples=[True])
    created_at: datetime


def check_of(scores: Sequence[SpotScore], subject: str, claim: str, *, is_theme: bool) -> SpotScore | None:
    """The check of a topic or theme as it is now, after any merges."""
    wanted = subject, is_theme, claim
    return next((one for one in scores if one.applies and (one.subject, one.is_theme, one.claim) == wanted), None)


def with_precision(report: SomeReport, record: Record, scores: Sequence[SpotScore]) -> SomeReport:
    """A copy in which each row that ranks a checked topic or theme has its precision."""
    usual = costing_kind(record).polarity or "mention"

    def checked(row: CheckedRow) -> CheckedRow:
        ranked = row.ranked()
        score = check_of(scores, ranked.id, ranked.claim or usual, is_theme=ranked.is_theme)
        return row.model_copy(update={"precision": score.precision}) if score else row

    tables = report.table_names(of=CheckedRow)
    return report.model_copy(update={name: list(map(checked, getattr(report, name))) for name in tables})


class DrawnSentence(BaseModel):
    review: str
    start: int = Field(description="Where the clause starts in the review.")
    before: str = Field(description="The clause's sentence, up to the clause.")
    text: str = Field(description="The clause.", examples=["the staff were rude"])
    after: str


class SpotCheck(Report):
    subject: str
    claim: Claim
    question: str
    judgements: list[Judgement] = Field(description="The possible answers.")
    teaches: list[str] = Field(description="The topics that the answers teach.")
    sentences: list[DrawnSentence]

    def precision(self, answers: Sequence[Judgement]) -> Estimate | None:
        """The share of right ones, from answers to the first sentences in order."""
        self._check(answers)
        return precision(answers, len(self.sentences))

    def labels(self, answers: Sequence[Judgement]) -> pl.DataFrame:
        """What the answers teach, for a later fit's `gold`. No fit is ever scored on these rows."""
        self._check(answers)
        rows = []
        for one, answer in zip(self.sentences, answers, strict=False):
            if (aspects := taught(answer, self.teaches, is_theme=self.subject not in self.teaches)) is not None:
                text = one.before + one.text + one.after if aspects else one.text
                rows.append((one.review, text, ";".join(aspects), ";".join(self.teaches)))
        return pl.DataFrame(rows, dict.fromkeys(("review_id", "text", "aspects", "asked"), pl.String), orient="row")

    def _check(self, answers: Sequence[Judgement]) -> None:
        if len(answers) > len(self.sentences) or not set(answers) <= set(self.judgements):
            raise InputError(f"Give each sentence at most one answer, from: {', '.join(self.judgements)}.")


def spot_check(
    fit: Fit,
    topic: str | None = None,
    theme: ThemeId = None,
    claim: Claim | None = None,
    seed: Annotated[int, Field(ge=0)] | None = None,
    without: list[str] | None = None,
) -> SpotCheck:
    """Twenty random sentences of a topic or theme, to judge. `without` has the ids of reviews that taught the fit.

    A topic's sentences are by default those that rank it: its complaints, or all of them in a regression on shares.
    """
    subject = subject_of(fit.record, topic, theme, claim)
    drawn = draw(fit, subject, np.random.default_rng(seed), without or ()).head(SIZE)
    return SpotCheck(
        subject=subject.id,
        claim=subject.claim,
        question=subject.question,
        judgements=list(subject.judgements),
        teaches=list(subject.topics),
        sentences=[in_its_sentence(**row) for row in drawn.iter_rows(named=True)],
    )


def subject_of(record: Record, topic: str | None, theme: str | None, claim: Claim | None = None) -> Subject:
    """A merged topic or theme leads to the one that took it over. A theme's claim is its kind."""
    if theme:
        k = theme_index(record, theme)
        one = shown_themes(record).get(k, record.themes[k])
        parts = tuple(sorted(part.id for part in record.themes if one.id in (part.id, part.merged_into)))
        return Subject(one.id, one.name, one.kind, True, parts, (one.topic,) if one.topic else ())
    known = {one.id: one for one in record.topics}
    if topic not in known:
        raise InputError(f"Choose a theme, or one of this fit's topics: {', '.join(known)}.")
    own = known[known[topic].merged_into or topic]
    parts = tuple(sorted(part.id for part in record.topics if own.id in (part.id, part.merged_into)))
    return Subject(own.id, own.name, claim or costing_kind(record).polarity or "mention", False, parts, parts)


def draw(
    fit: Fit,
    subject: Subject,
    rng: np.random.Generator,
    without: Collection[str],
    asked: Collection[tuple[str, int]] = (),
) -> pl.DataFrame:
    """More than enough of the subject's clauses, in random order, with the arguments of `in_its_sentence` as columns.

    None is of the reviews `without`, or among those `asked` already, which are known by their review and start.
    """
    notes = fit.annotations
    if subject.is_theme:
        clauses = notes.themed.filter(theme=theme_index(fit.record, subject.id))
    else:
        clauses = notes.mentions.filter(pl.col("probability") >= LIKELY, topic=asked_indices(fit, subject.id)[0])
        clauses = clauses if subject.claim == "mention" else clauses.filter(polarity=SIGNS[subject.claim])
    clauses = clauses.with_columns(id=fit.reviews["id"].gather(clauses["review"]))
    earlier = pl.DataFrame(list(asked), {"id": pl.String, "start": pl.UInt32}, orient="row")
    clauses = clauses.filter(~pl.col("id").is_in(list(without))).join(
        earlier, ["id", "start"], "anti", maintain_order="left"
    )
    if clauses.is_empty():
        raise InputError("There is no sentence of this kind left to check. Choose another topic or theme.")
    clauses = clauses[rng.permutation(clauses.height)[: 5 * SIZE]]
    reviews = fit.reviews[clauses["review"]].select(review="id", whole="text")
    return reviews.hstack(clauses.select("start", "stop", "sentence_start", "sentence_stop"))


def in_its_sentence(
    review: str, whole: str, start: int, stop: int, sentence_start: int, sentence_stop: int
) -> DrawnSentence:
    before, after = whole[sentence_start:start], whole[stop:sentence_stop]
    return DrawnSentence(review=review, start=start, before=before, text=whole[start:stop], after=after)


def precision(answers: Sequence[Judgement], drawn: int) -> Estimate | None:
    """With Wilson's interval. None while a check of `drawn` sentences has too few answers."""
    if not answers or len(answers) < min(FEWEST_ANSWERS, drawn):
        return None
    right = np.array([[answer == "right"] for answer in answers], np.float32)
    return rates(all_together(np.full(len(right), -1), np.ones(len(right), bool)), right)[0][0]


def taught(answer: Judgement, topics: Sequence[str], *, is_theme: bool) -> list[str] | None:
    """Which of a subject's `topics` the answer says that a sentence is about. None if it does not tell.

    A sentence that does not make a theme's point may still be about the theme's topic. One that is about merged topics
    may be about either.
    """
    if answer == "wrong":
        return None if is_theme else []
    return list(topics) if len(topics) == 1 else None
