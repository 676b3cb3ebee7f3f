"""The settings that carry an analyst's choices from one fit to the next."""

from sqlalchemy.orm import Session

from ...engine.core.settings import FitSettings
from ...engine.editing.edits import refit_settings
from ...engine.models.registry import model_class
from .fits import get_fit
from .reports import AS_FITTED, open_fit
from .topic_edits import get_edits


def next_settings(session: Session, fit_id: str) -> FitSettings:
    """This fit's settings, with any seeds that were edited since."""
    row = get_fit(session, fit_id)
    settings, edits = FitSettings.model_validate(row.settings), get_edits(session, fit_id)
    # A re-fit that named no aspects may have inherited some, which only the saved fit records.
    may_differ = edits or (row.previous_id and settings.aspects is None)
    if may_differ and model_class(settings.model).seeded:
        return refit_settings(open_fit(session, fit_id, snapshot=AS_FITTED), edits)
    return settings
