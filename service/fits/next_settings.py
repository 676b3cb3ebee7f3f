"""The settings that carry an analyst's choices from one fit to the next."""

from sqlalchemy.orm import Session

from ...engine.core.settings import Aspect, FitSettings
from ...engine.editing.edits import changed_aspects, settings_with
from ...engine.models.registry import model_class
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
