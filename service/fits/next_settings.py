"""The settings that carry an analyst's choices from one fit to the next."""

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy.orm import Session

from ...engine.core.errors import InputError
from ...engine.core.settings import MAX_TOPICS, Aspect, FitSettings
from ...engine.editing.next_aspects import changed_aspects, settings_with
from ...engine.models.registry import model_class
from ...engine.result.about import checked_question, require_meaning
from ..tables.fits import FitRow
from .fits import finished_fit, request_fit
from .lineage import lasting_settings
from .reports import AS_FITTED, open_fit
from .topic_edits import get_edits


def pending_aspects(session: Session, fit_id: str) -> dict[str, Aspect]:
    """The topics whose seeds were edited or put back by an undo, as the next fit will take them."""
    row, edits = finished_fit(session, fit_id), get_edits(session, fit_id)
    if not (edits or row.restored_aspects) or not model_class(FitSettings.model_validate(row.settings).model).seeded:
        return {}
    restored = {topic: Aspect.model_validate(aspect) for topic, aspect in row.restored_aspects.items()}
    return changed_aspects(open_fit(session, fit_id, snapshot=AS_FITTED), edits, restored)


def next_settings(session: Session, fit_id: str) -> FitSettings:
    """This fit's settings, with any seeds that were edited since."""
    row, pending = finished_fit(session, fit_id), pending_aspects(session, fit_id)
    settings = FitSettings.model_validate(row.settings)
    # A re-fit that named no aspects may have inherited some, which only the saved fit records.
    if pending or (row.previous_id and settings.aspects is None):
        settings = settings_with(open_fit(session, fit_id, snapshot=AS_FITTED), pending)
    return lasting_settings(row, settings)


def refit(session: Session, fit_id: str) -> FitRow:
    dataset_id = finished_fit(session, fit_id).dataset_id
    return request_fit(session, dataset_id, next_settings(session, fit_id), previous_id=fit_id)


class NewAspect(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"name": "pets", "about": "pets"}]})

    name: str = Field(description="It becomes the topic's id.")
    about: str = Field(description="The question, or a sentence that describes the subject.")


def refit_with_aspect(session: Session, fit_id: str, new: NewAspect) -> FitRow:
    """The aspect takes no sentence of a review as an example, since a deletion would not reach it in the settings."""
    row, fit, name = finished_fit(session, fit_id), open_fit(session, fit_id, snapshot=AS_FITTED), new.name.strip()
    require_meaning(fit)
    if any(name.casefold() == topic.id.casefold() for topic in fit.record.topics):
        raise InputError(f"This fit already has a topic {name[:60]!r}. Choose another name.")
    aspects = pending_aspects(session, fit_id) | {name: Aspect(about=checked_question(new.about))}
    settings = settings_with(fit, aspects)
    settings = settings.model_copy(update={"topics": min(len(fit.record.topics) + 1, MAX_TOPICS)})
    return request_fit(session, row.dataset_id, lasting_settings(row, settings), previous_id=fit_id)
