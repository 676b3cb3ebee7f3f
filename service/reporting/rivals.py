"""The rivals that an editor has chosen for one row of the scorecard. They belong to the dataset, not to a fit."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from ...engine.core.errors import InputError
from ...engine.reports.scorecards.one_segment import MOST_RIVALS
from ..datasets.datasets import get_dataset, lock_dataset
from ..kit.paging import Page, page_of
from ..tables.reports import RivalSetRow

Name = Annotated[str, Field(min_length=1, max_length=1000)]
Rivals = Annotated[tuple[Name, ...], Field(max_length=MOST_RIVALS, examples=[["Harbour Lodge", "The Anchor"]])]


class RivalSet(BaseModel):
    model_config = ConfigDict(extra="forbid", from_attributes=True)

    column: Name = Field("item", description="As filters name it, such as `item` or `extra:branch`.", examples=["item"])
    segment: Name = Field(examples=["Harbour Inn"])
    rivals: Rivals = ()


def save_rivals(session: Session, dataset_id: str, wanted: RivalSet) -> RivalSet:
    """These take the place of the segment's earlier rivals."""
    if wanted.segment in wanted.rivals:
        raise InputError(f"{wanted.segment[:80]!r} cannot be its own rival. Choose another.")
    lock_dataset(session, dataset_id)
    key, rivals = {"dataset_id": dataset_id, **wanted.model_dump(exclude={"rivals"})}, [*dict.fromkeys(wanted.rivals)]
    session.execute(delete(RivalSetRow).filter_by(**key))
    if rivals:
        session.add(RivalSetRow(**key, rivals=rivals))
    return wanted.model_copy(update={"rivals": tuple(rivals)})


def saved_rivals(session: Session, dataset_id: str, column: str, segment: str) -> list[str]:
    query = select(RivalSetRow.rivals).filter_by(dataset_id=dataset_id, column=column, segment=segment)
    return session.scalar(query) or []


def list_rival_sets(session: Session, dataset_id: str, page: Page | None = None) -> list[RivalSet]:
    query = select(RivalSetRow).where(RivalSetRow.dataset_id == get_dataset(session, dataset_id).id)
    rows = page_of(session, query, page, RivalSetRow.created_at, RivalSetRow.id)
    return [RivalSet.model_validate(row) for row in rows]
