"""Topic edits. They are kept with the dataset, so they hold for every fit in which the topic is found again."""

from sqlalchemy.orm import Session

from ...engine.core.errors import InputError
from ...engine.editing.edits import TopicEdit, merge_path, refit_settings
from ...engine.editing.topic_reference import TopicReference
from ...engine.result.fit import Fit
from ...engine.result.topic_lookup import topic_index
from ..datasets.datasets import lock_dataset
from ..tables.fits import FitRow
from ..tables.reports import TopicEditRow
from .fits import get_fit, request_fit
from .reports import AS_FITTED, open_fit, take_snapshot
from .stored_edits import edit_rows, edited_topic


def get_edits(session: Session, fit_id: str) -> dict[str, TopicEdit]:
    """By this fit's topic ids."""
    return dict(take_snapshot(session, fit_id).edits or {})


def edit_topic(session: Session, fit_id: str, topic: str, change: TopicEdit) -> TopicEdit:
    """Only the fields that were set in `change` replace those of the topic's present edit."""
    # Opening can be slow, so it is done before the lock. It is done again after, in case reviews were just deleted.
    open_fit(session, fit_id, snapshot=AS_FITTED)
    dataset = lock_dataset(session, get_fit(session, fit_id).dataset_id)
    fit, edits = open_fit(session, fit_id, snapshot=AS_FITTED), get_edits(session, fit_id)
    edited = _reference(fit, topic)
    edit = edits.get(topic, TopicEdit()).model_copy(update=change.model_dump(exclude_unset=True))
    if edit.merge_into and topic in merge_path(edit.merge_into, edits):
        raise InputError("That would merge a topic into itself. Choose another topic, or undo a merge first.")
    target = _reference(fit, edit.merge_into) if edit.merge_into else None
    refit_settings(fit, edits | {topic: edit})  # Refuses seeds that the next fit could not use.
    reset_topic(session, fit_id, topic)
    if edit != TopicEdit():
        session.add(TopicEditRow(**edit.model_dump() | {"merge_into": target}, dataset_id=dataset.id, topic=edited))
    return edit


def reset_topic(session: Session, fit_id: str, topic: str) -> None:
    fit = open_fit(session, fit_id, snapshot=AS_FITTED)
    topic_index(fit, topic)  # Refuses an unknown topic.
    for row in edit_rows(session, get_fit(session, fit_id).dataset_id):
        if edited_topic(row, fit.record.topics) == topic:
            session.delete(row)


def refit(session: Session, fit_id: str) -> FitRow:
    settings = refit_settings(open_fit(session, fit_id, snapshot=AS_FITTED), get_edits(session, fit_id))
    return request_fit(session, get_fit(session, fit_id).dataset_id, settings, previous_id=fit_id)


def _reference(fit: Fit, topic: str) -> dict[str, object]:
    return TopicReference(id=topic, words=fit.record.topics[topic_index(fit, topic)].words).model_dump()
