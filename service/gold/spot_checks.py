"""Spot checks of a fit's topics and themes. Their answers score that fit alone, and teach the later ones."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from ...engine.core.checked_rows import CheckedRow
from ...engine.core.errors import InputError
from ...engine.core.record import Record
from ...engine.gold.gold_sets import split_of
from ...engine.gold.spot_checks import (
    SIZE,
    Claim,
    DrawnSentence,
    Judgement,
    SomeReport,
    SpotScore,
    Subject,
    draw,
    in_its_sentence,
    precision,
    subject_of,
    with_precision,
)
from ...engine.gold.teaching import has_learnt
from ...engine.result.fit import Fit
from ..datasets.datasets import lock_dataset
from ..datasets.reviews import current_versions
from ..fits import fits, reports
from ..kit.database import find
from ..kit.errors import ConflictError
from ..kit.paging import Page, page_of
from ..tables.gold import Entry, Label, SpotCheckRow, SpotSentence
from ..tables.reviews import Review
from .fit_labels import corrected_or_checked

MAX_SENTENCES = 10 * SIZE


class NewSpotCheck(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"topic": "service"}]})

    topic: str | None = None
    theme: str | None = None
    claim: Claim | None = Field(None, description="Which of a topic's sentences. By default, those that rank it.")


class SpotAnswer(BaseModel):
    model_config = ConfigDict(extra="forbid")

    entry: int
    answer: Judgement


class SpotQuestion(DrawnSentence):
    entry: int
    answer: Judgement | None


class SpotCheckView(SpotScore):
    fit: str
    question: str = Field(examples=["Is it a complaint about service?"])
    judgements: list[Judgement] = Field(description="The possible answers.")
    questions: list[SpotQuestion]


def start_check(session: Session, fit_id: str, wanted: NewSpotCheck) -> SpotCheckRow:
    """An unfinished check of the subject is taken up again, and a finished one gets more sentences.

    So a subject has one precision, which nobody can draw again until it pleases.
    """
    fit, dataset_id = reports.open_fit(session, fit_id), fits.get_fit(session, fit_id).dataset_id
    subject = subject_of(fit.record, wanted.topic, wanted.theme, wanted.claim)
    lock_dataset(session, dataset_id)
    same = {"fit_id": fit_id, "subject": subject.id, "is_theme": subject.is_theme, "claim": subject.claim}
    earlier = session.scalars(select(SpotCheckRow).filter_by(**same))
    check = next((one for one in earlier if tuple(one.parts) == subject.parts), None)
    if check is None:
        check = SpotCheckRow(dataset_id=dataset_id, parts=list(subject.parts), topics=list(subject.topics), **same)
        session.add(check)
        session.flush()
    asked = _questions(session, check)
    if all(one.answer for one in asked):
        if len(asked) >= MAX_SENTENCES:
            raise ConflictError(f"A spot check has at most {MAX_SENTENCES} sentences. For more, draw a gold set.")
        _add_sentences(session, check, fit, subject, asked)
    return check


def _add_sentences(
    session: Session, check: SpotCheckRow, fit: Fit, subject: Subject, asked: Sequence[SpotQuestion]
) -> None:
    without = _may_have_taught(session, check) if has_learnt(fit) else ()
    drawn = draw(fit, subject, np.random.default_rng(), without, {(one.review, one.start) for one in asked})
    # A fit can lag behind an edit, and its offsets would point at the wrong words of the new version.
    current = current_versions(session, check.dataset_id, drawn["review"].unique().to_list())["key"].to_list()
    found = session.execute(select(Review.id, Review.text, Review.key).where(Review.key.in_(current)))
    keys = {(review, text): key for review, text, key in found}
    rows = [row for row in drawn.to_dicts() if (row["review"], row["whole"]) in keys][:SIZE]
    if not rows:
        raise ConflictError("These reviews have been edited since the fit read them. Fit again, then check it.")
    for number, row in enumerate(rows, max((one.entry for one in asked), default=0) + 1):
        key = keys[row.pop("review"), row.pop("whole")]
        session.add(SpotSentence(check_id=check.id, number=number, review_key=key, **row))
    session.flush()


def _may_have_taught(session: Session, check: SpotCheckRow) -> set[str]:
    labelled = select(Review.id).join(Entry).join(Label).where(Review.dataset_id == check.dataset_id).distinct()
    training = {review for review in session.scalars(labelled) if split_of(review) == "train"}
    return training | corrected_or_checked(session, check.dataset_id, check.fit_id or "")


def get_check(session: Session, check_id: str) -> SpotCheckRow:
    return find(session, SpotCheckRow, check_id, "spot check")


def _questions(session: Session, check: SpotCheckRow) -> list[SpotQuestion]:
    query = select(SpotSentence, Review.id, Review.text).join(Review).where(SpotSentence.check_id == check.id)
    return [
        SpotQuestion(
            **dict(in_its_sentence(review, text, one.start, one.stop, one.sentence_start, one.sentence_stop)),
            entry=one.number,
            answer=one.answer,
        )
        for one, review, text in session.execute(query.order_by(SpotSentence.number))
    ]


def _subject(record: Record, check: SpotCheckRow) -> Subject:
    topic, theme = (None, check.subject) if check.is_theme else (check.subject, None)
    return subject_of(record, topic, theme, cast(Claim, check.claim))


def _score(record: Record, check: SpotCheckRow, answers: Sequence[Judgement | None]) -> SpotScore:
    """Only the answers before the first gap count. Whoever skips the hard sentences leaves no random sample."""
    given = [one for one in answers[: [*answers, None].index(None)] if one]
    names = {one.id: one.name for one in (record.themes if check.is_theme else record.topics)}
    subject = _subject(record, check)
    return SpotScore(
        **{name: getattr(check, name) for name in ("id", "subject", "is_theme", "claim", "created_at")},
        name=names[check.subject],
        sentences=len(answers),
        answered=len(given),
        precision=precision(given, len(answers)),
        applies=(subject.id, subject.parts) == (check.subject, tuple(check.parts)),
    )


def _record(session: Session, check: SpotCheckRow) -> Record:
    if check.fit_id is None:
        raise ConflictError("The fit of this spot check was deleted. Its answers still teach. Check another fit.")
    return reports.open_fit(session, check.fit_id).record


def describe(session: Session, check: SpotCheckRow) -> SpotCheckView:
    record, questions = _record(session, check), _questions(session, check)
    subject = _subject(record, check)
    return SpotCheckView(
        **dict(_score(record, check, [one.answer for one in questions])),
        fit=check.fit_id,
        question=subject.question,
        judgements=list(subject.judgements),
        questions=questions,
    )


def list_checks(session: Session, fit_id: str, record: Record, page: Page | None = None) -> list[SpotScore]:
    """Newest first. `record` is the fit's, with the edits that it is shown with."""
    query = select(SpotCheckRow).where(SpotCheckRow.fit_id == fit_id)
    checks = page_of(session, query, page, SpotCheckRow.created_at, SpotCheckRow.id, descending=True)
    answers: dict[str, list[Judgement | None]] = {check.id: [] for check in checks}
    found = select(SpotSentence.check_id, SpotSentence.answer).where(SpotSentence.check_id.in_(answers))
    for check_id, answer in session.execute(found.order_by(SpotSentence.number)) if checks else ():
        answers[check_id].append(cast(Judgement | None, answer))
    return [_score(record, check, answers[check.id]) for check in checks]


def with_checks(session: Session, fit_id: str, report: SomeReport) -> SomeReport:
    """A report of the fit as it is shown now, with a precision in each row that ranks a checked topic or theme."""
    if not report.table_names(of=CheckedRow):
        return report
    record = reports.open_fit(session, fit_id).record
    return with_precision(report, record, list_checks(session, fit_id, record))


def save_answers(session: Session, check_id: str, answers: Sequence[SpotAnswer]) -> SpotCheckView:
    """All are saved, or none. A later answer replaces the earlier one."""
    check = get_check(session, check_id)
    view = describe(session, check)
    if not view.applies:
        raise ConflictError("A merge has changed what this spot check is of. Undo it, or start another check.")
    rows = {one.number: one for one in session.scalars(select(SpotSentence).filter_by(check_id=check.id))}
    for answer in answers:
        if answer.entry not in rows:
            raise InputError(f"The check has no entry {answer.entry}; its review may have been deleted. Leave it out.")
        if answer.answer not in view.judgements:
            raise InputError(f"Entry {answer.entry} cannot be {answer.answer!r}. Say right or wrong.")
        rows[answer.entry].answer = answer.answer
    session.flush()
    return describe(session, check)


def delete_check(session: Session, check_id: str) -> None:
    session.execute(delete(SpotCheckRow).where(SpotCheckRow.id == get_check(session, check_id).id))
