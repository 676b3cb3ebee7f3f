"""Which of a dataset's stored topic edits apply to a fit. `topic_edits` changes them."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from ...engine.core.record import Topic
from ...engine.editing.edits import TopicEdit, merge_path
from ...engine.editing.topic_reference import TopicReference
from ..tables.reports import TopicEditRow


def edit_rows(session: Session, dataset_id: str) -> Sequence[TopicEditRow]:
    """Oldest first."""
    query = select(TopicEditRow).where(TopicEditRow.dataset_id == dataset_id)
    return session.scalars(query.order_by(TopicEditRow.created_at)).all()


def edited_topic(row: TopicEditRow, topics: Sequence[Topic]) -> str | None:
    """The id that the edit's topic has among these, if it is there."""
    return TopicReference(**row.topic).find(topics)


def edits_for(rows: Sequence[TopicEditRow], topics: Sequence[Topic]) -> dict[str, TopicEdit]:
    """By the ids of `topics`."""
    edits: dict[str, TopicEdit] = {}
    for row in rows:
        if (topic := edited_topic(row, topics)) is None:
            continue
        target = row.merge_into and TopicReference(**row.merge_into).find(topics)
        # Merges that were made in different fits can meet in a third and form a circle. The older ones stand.
        if not target or topic in merge_path(target, edits):
            target = None
        edits[topic] = TopicEdit(name=row.name, hidden=row.hidden, merge_into=target, seeds=row.seeds)
    return edits
