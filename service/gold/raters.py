"""Raters: each has a link of their own, and labels a sample's entries."""

import secrets
from collections.abc import Mapping, Sequence

import polars as pl
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from ...engine.core.errors import InputError, LimitError
from ...engine.gold.gold_sets import UNCLASSIFIABLE
from ...engine.gold.polarities import SIDES, Polarity, parse
from ...engine.gold.spelling import aspect_key
from ..access.keys import digest
from ..datasets.datasets import lock_dataset
from ..kit.database import find, upsert
from ..kit.errors import ConflictError, NotFoundError
from ..kit.names import Name
from ..kit.paging import Page, page_rows
from ..tables.gold import Entry, Label, Rater
from ..tables.reviews import Review
from . import samples

MAX_RATERS = 20


class NewRater(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name


class RaterLink(BaseModel):
    id: str
    name: str
    path: str = Field(description="The rater's own page. It needs no key, and is shown only now.")


class Answer(BaseModel):
    model_config = ConfigDict(extra="forbid")

    entry: int
    aspects: list[str] = Field(description="Empty for unclassifiable.")
    polarities: dict[str, Polarity] = Field({}, description="One for each aspect, if the sample has `polarity`.")


class Saved(BaseModel):
    saved: int


class Question(BaseModel):
    """An entry as its rater sees it: nothing of the model, the rating or the split."""

    entry: int
    text: str
    aspects: list[str] | None = Field(description="The rater's answer. Null if there is none yet.")
    polarities: dict[str, Polarity] | None = None
    others: list[tuple[str, list[str]]] = Field([], description="Only among disagreements: the others' answers.")


def add_rater(session: Session, sample_id: str, name: str) -> RaterLink:
    sample = samples.get_sample(session, sample_id)
    lock_dataset(session, sample.dataset_id)
    names = session.scalars(select(Rater.name).where(Rater.sample_id == sample.id)).all()
    if name in names:
        raise ConflictError(f"The sample already has a rater named {name}. Give them a new link, or use another name.")
    if len(names) >= MAX_RATERS:
        raise ConflictError(f"A sample can have {MAX_RATERS} raters. Remove one first.")
    return renew_link(session, Rater(sample_id=sample.id, name=name))


def renew_link(session: Session, rater: Rater) -> RaterLink:
    """Any earlier link stops working. The labels stay."""
    token = secrets.token_urlsafe(24)
    rater.digest = digest(token)
    session.add(rater)
    session.flush()
    return RaterLink(id=rater.id, name=rater.name, path=f"/label/{token}")


def get_rater(session: Session, rater_id: str) -> Rater:
    return find(session, Rater, rater_id, "rater")


def rater_of(session: Session, token: str) -> Rater:
    rater = session.scalar(select(Rater).where(Rater.digest == digest(token)))
    if rater is None:
        raise NotFoundError("This labelling link was replaced or removed. Ask its sender for a new one.")
    return rater


def remove_rater(session: Session, rater_id: str) -> None:
    session.execute(delete(Rater).where(Rater.id == get_rater(session, rater_id).id))


def questions(session: Session, rater: Rater, page: Page | None = None) -> list[Question]:
    query = select(samples.ENTRY_TEXT, Label.aspects, Label.polarities).select_from(Entry).join(Review)
    query = query.outerjoin(Label, (Label.entry_id == Entry.id) & (Label.rater_id == rater.id))
    rows = page_rows(session, query.where(Entry.sample_id == rater.sample_id), page, Entry.number)
    return [Question(entry=entry, text=text, aspects=aspects, polarities=sides) for text, aspects, sides, entry in rows]


def disagreements(session: Session, rater: Rater) -> list[Question]:
    """The entries that another rater labelled otherwise. Only a rater who has finished may see them."""
    asked = {question.entry: question for question in questions(session, rater)}
    if left := sum(question.aspects is None for question in asked.values()):
        raise ConflictError(f"Raters stay blind until they have finished. Label the remaining {left:,} first.")
    others = samples.labels(session, rater.sample_id).filter(pl.col("rater") != rater.name)
    for entry, name, aspects in others.select("entry", "rater", "aspects").iter_rows():
        asked[int(entry)].others.append((name, aspects))
    found = [one for one in asked.values() if any(aspects != one.aspects for _, aspects in one.others)]
    rater.blind = rater.blind and not found
    return found


def save_answers(session: Session, rater: Rater, answers: Sequence[Answer]) -> Saved:
    """All are saved, or none. A later answer to an entry replaces the earlier one."""
    if len(answers) > samples.MAX_ENTRIES:
        raise LimitError(f"A sample has at most {samples.MAX_ENTRIES:,} entries. Send one answer for each.")
    found = session.execute(select(Entry.number, Entry.id).where(Entry.sample_id == rater.sample_id))
    ids = dict(found.all())
    rows = {}
    for answer in answers:
        if answer.entry not in ids:
            raise InputError(f"The sample has no entry {answer.entry}; its review may have been deleted. Leave it out.")
        aspects = known_aspects(answer, rater.sample.aspects)
        given = {"aspects": aspects, "polarities": _polarities(answer, aspects, rater.sample.polarity)}
        rows[answer.entry] = {"rater_id": rater.id, "entry_id": ids[answer.entry], **given}
    if rows:
        insert = upsert(Label)
        changed = ["aspects", "polarities", *["blind_aspects"] * rater.blind]
        statement = insert.on_conflict_do_update(
            index_elements=["rater_id", "entry_id"], set_={name: insert.excluded[name] for name in changed}
        )
        session.execute(statement, [row | {"blind_aspects": row["aspects"]} for row in rows.values()])
    return Saved(saved=len(rows))


def known_aspects(answer: Answer, offered: Mapping[str, object]) -> list[str]:
    """In the sample's own spelling and order, so that equal answers are equal lists."""
    given = {aspect_key(name) for name in answer.aspects}
    if unknown := given - set(map(aspect_key, offered)):
        raise InputError(
            f"Entry {answer.entry} has the label {min(unknown)[:60]!r}. Choose from {', '.join(offered)}, "
            f"with semicolons between several, or {UNCLASSIFIABLE}."
        )
    return [name for name in offered if aspect_key(name) in given]


def _polarities(answer: Answer, aspects: list[str], asked: bool) -> dict[str, Polarity] | None:
    if not asked:
        if answer.polarities:
            raise InputError("This sample does not ask for polarities. Leave them out, or draw one that does.")
        return None
    given = parse((f"{name}={polarity}" for name, polarity in answer.polarities.items() if name), aspects)
    if missing := [name for name in aspects if name not in given]:
        raise InputError(f"Entry {answer.entry} has no polarity for {missing[0]}. Give one of {', '.join(SIDES)}.")
    return given
