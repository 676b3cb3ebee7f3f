"""What a dataset is watched for: the built-in kinds, and sentences of its users' own."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from sqlalchemy import select
from sqlalchemy.orm import Session

from ...engine.core.errors import LimitError
from ...engine.core.grave_kinds import GRAVE_KINDS
from ...engine.core.settings import NO_ENCODER, default_encoder
from ..datasets.datasets import get_dataset, lock_dataset
from ..datasets.reviews import published
from ..kit.database import find
from ..kit.errors import ConflictError
from ..kit.paging import Page, page_of_entries
from ..tables.datasets import Dataset
from ..tables.reviews import Review
from ..tables.watch import Watch

MOST_OWN = 20
HISTORY_REVIEWS = 20_000
"""About how many of the newest reviews a watch reads when it begins."""


class NewWatch(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"sentence": "We were charged twice for the same stay."}]}
    )

    sentence: Annotated[str, StringConstraints(strip_whitespace=True, min_length=2, max_length=200)] = Field(
        description="As a reviewer might say it.", pattern=r"^[^\x00-\x1f]*$"
    )


class WatchView(BaseModel):
    id: str = Field(description="The `kind` of the grave reviews that it finds.")
    name: str
    built_in: bool


def is_watching() -> bool:
    """Whether this server has an encoder to read with."""
    return default_encoder() != NO_ENCODER


def watch_rows(session: Session, dataset_id: str) -> Sequence[Watch]:
    query = select(Watch).where(Watch.dataset_id == dataset_id)
    return session.scalars(query.order_by(Watch.created_at, Watch.id)).all()


def built_in_watch(session: Session, dataset_id: str) -> Watch | None:
    """None until the dataset has had a fit."""
    return session.scalar(select(Watch).where(Watch.dataset_id == dataset_id, Watch.sentence.is_(None)))


def is_behind(session: Session, dataset: Dataset) -> bool:
    """Whether some of the dataset's reviews are yet to be read for the watch list."""
    rows = watch_rows(session, dataset.id)
    is_due = all(row.sentence for row in rows) or any(row.read_revision < dataset.revision for row in rows)
    return is_watching() and dataset.current_fit is not None and is_due


def list_watches(session: Session, dataset_id: str, page: Page | None = None) -> list[WatchView]:
    """The built-in kinds, and then the dataset's own sentences, oldest first."""
    views = {
        f"built in {place:02}": WatchView(id=kind, name=name, built_in=True)
        for place, (kind, name) in enumerate(GRAVE_KINDS.items())
    }
    for row in watch_rows(session, get_dataset(session, dataset_id).id):
        if row.sentence:
            views[f"own {row.created_at:%Y%m%d%H%M%S%f} {row.id}"] = WatchView(
                id=row.id, name=row.sentence, built_in=False
            )
    return page_of_entries(views, page)


def add_watch(session: Session, dataset_id: str, new: NewWatch) -> WatchView:
    """A sentence that is already watched for is not added again."""
    dataset = lock_dataset(session, dataset_id)
    if not is_watching():
        raise ConflictError("This server has no encoder, so it keeps no watch list. Ask its operator to set one.")
    own = {row.sentence: row for row in watch_rows(session, dataset.id) if row.sentence}
    if new.sentence not in own and len(own) >= MOST_OWN:
        raise LimitError(f"A dataset can be watched for {MOST_OWN} sentences of your own. Remove one first.")
    row = own.get(new.sentence) or begin_watch(session, dataset.id, dataset.revision, new.sentence)
    return WatchView(id=row.id, name=new.sentence, built_in=False)


def begin_watch(session: Session, dataset_id: str, history_revision: int, sentence: str | None = None) -> Watch:
    dates = select(Review.date).where(*published(dataset_id, history_revision), Review.date.is_not(None))
    start = session.scalar(dates.order_by(Review.date.desc()).offset(HISTORY_REVIEWS).limit(1))
    row = Watch(dataset_id=dataset_id, sentence=sentence, history_revision=history_revision, history_start=start)
    session.add(row)
    session.flush()
    return row


def delete_watch(session: Session, watch_id: str) -> None:
    """What it found goes with it."""
    if watch_id in GRAVE_KINDS or (row := find(session, Watch, watch_id, "watch")).sentence is None:
        raise ConflictError("A built-in kind cannot be removed. Mark what it finds as handled or mistaken.")
    lock_dataset(session, row.dataset_id)
    session.delete(row)
