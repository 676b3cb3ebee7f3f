"""Links that show one filtered report, or one scorecard, to someone without a key. Only a hash of each token is stored.

A link belongs to the dataset. By default it is a snapshot of what its sender saw, less any reviews deleted since.
"""

import secrets
from datetime import datetime, timedelta

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter
from sqlalchemy import select
from sqlalchemy.orm import Session

from ...engine.core.errors import InputError
from ...engine.core.formats import listed
from ...engine.editing.edits import Edits
from ...engine.reading.table import EXTRA
from ...engine.reports.scorecards.one_segment import segment_scorecard
from ...engine.result.filters import NO_FILTERS, Filters, value_name
from ..access.keys import digest
from ..datasets.datasets import get_dataset
from ..fits.fits import current_fit_id, get_fit
from ..fits.reports import Snapshot, open_fit, take_snapshot
from ..kit.database import find
from ..kit.errors import ConflictError, NotFoundError
from ..kit.paging import Page, page_of
from ..tables.base import now
from ..tables.reports import ShareRow
from .rivals import Name, Rivals

DAYS, MAX_DAYS = 30, 365

_STORED_EDITS: TypeAdapter[Edits | None] = TypeAdapter(Edits | None)


class SharedScorecard(BaseModel):
    """One segment's page of the scorecard. It quotes only that segment's reviews."""

    model_config = ConfigDict(extra="forbid")

    by: Name = Field("item", examples=["item"])
    segment: Name = Field(examples=["Harbour Inn"])
    rivals: Rivals = Field((), description="With none, it is set against all other reviews that pass the filter.")
    name_rivals: bool = Field(False, description="Show each rival's name and figures, and not only their sum.")

    def describe(self) -> str:
        named = f", naming {listed(self.rivals)}" if self.rivals and self.name_rivals else ""
        return f"The scorecard of {value_name(self.by, self.segment)}{named}"


class Share(BaseModel):
    id: str
    dataset_id: str
    fit: str = Field(description="The fit that it shows. For a live link, the dataset's current fit.")
    live: bool = Field(description="Whether it follows the current fit, new reviews and topic edits.")
    filters: Filters
    scorecard: SharedScorecard | None = Field(description="Null for a link to the report.")
    description: str = Field(description="The scorecard and the filter in words. Empty for a report on all reviews.")
    created_at: datetime
    expires_at: datetime
    active: bool = Field(description="Neither expired nor revoked.")


def create_share(
    session: Session,
    fit_id: str,
    filters: Filters = NO_FILTERS,
    days: int = DAYS,
    *,
    live: bool = False,
    scorecard: SharedScorecard | None = None,
) -> tuple[Share, str]:
    """The link and its token, which cannot be recovered later."""
    if not 1 <= days <= MAX_DAYS:
        raise InputError(f"A link cannot last {days} days. Choose from 1 to {MAX_DAYS}.")
    dataset_id = get_fit(session, fit_id).dataset_id
    if live and current_fit_id(session, dataset_id) != fit_id:
        raise ConflictError("A live link shows the current fit, and this is another. Share that one, or a snapshot.")
    snapshot = take_snapshot(session, fit_id)
    fit = open_fit(session, fit_id, filters, snapshot)
    if fit.reviews.is_empty():
        raise InputError("No review passes this filter, so the report would be empty. Widen the filter.")
    if scorecard:  # Names are stored as the reviews spell them, so that a link never drifts to a like name.
        card = segment_scorecard(fit, scorecard.segment, scorecard.by, scorecard.rivals)
        exact = {"by": card.column, "segment": card.standing.segment, "rivals": [row.segment for row in card.rivals]}
        scorecard = SharedScorecard(**exact, name_rivals=scorecard.name_rivals)
    token = secrets.token_urlsafe(32)
    row = ShareRow(
        dataset_id=dataset_id,
        digest=digest(token),
        filters=filters.model_dump(mode="json"),
        scorecard=scorecard.model_dump(mode="json") if scorecard else None,
        expires_at=now() + timedelta(days),
    )
    if not live:
        row.fit_id, row.revision, row.edits = fit_id, snapshot.revision, _STORED_EDITS.dump_python(snapshot.edits)
    session.add(row)
    session.flush()
    return _view(session, row), token


def list_shares(session: Session, dataset_id: str, page: Page | None = None) -> list[Share]:
    """Newest first, whichever fit they show."""
    dataset = get_dataset(session, dataset_id)
    query = select(ShareRow).where(ShareRow.dataset_id == dataset.id)
    rows = page_of(session, query, page, ShareRow.created_at, ShareRow.id, descending=True)
    return [_view(session, row) for row in rows]


def revoke_share(session: Session, share_id: str) -> None:
    row = find(session, ShareRow, share_id, "share link")
    row.revoked_at = row.revoked_at or now()


def open_share(session: Session, token: str) -> tuple[Share, Snapshot]:
    row = session.scalar(select(ShareRow).where(ShareRow.digest == digest(token)))
    if row is None or not (share := _view(session, row)).active:
        raise NotFoundError("This link is wrong, has expired or was revoked. Ask its sender for a new one.")
    snapshot = Snapshot(row.revision, _STORED_EDITS.validate_python(row.edits))
    # The filter's own error would name the dataset's other columns to someone who has no key.
    columns = open_fit(session, share.fit, snapshot=snapshot).reviews.columns
    is_gone = any(EXTRA + name not in columns for name in share.filters.extra)
    if (card := share.scorecard) and not is_gone:
        fit = open_fit(session, share.fit, share.filters, snapshot)
        is_gone = card.by not in columns or card.segment not in fit.reviews[card.by]
    if is_gone:
        raise NotFoundError("The reviews that this link showed have been removed. Ask its sender for a new one.")
    return share, snapshot


def _view(session: Session, row: ShareRow) -> Share:
    filters = Filters.model_validate(row.filters)
    scorecard = SharedScorecard.model_validate(row.scorecard) if row.scorecard else None
    return Share(
        id=row.id,
        dataset_id=row.dataset_id,
        fit=row.fit_id or current_fit_id(session, row.dataset_id),
        live=row.fit_id is None,
        filters=filters,
        scorecard=scorecard,
        description=", ".join(filter(None, [scorecard.describe() if scorecard else "", filters.describe()])),
        created_at=row.created_at,
        expires_at=row.expires_at,
        active=row.revoked_at is None and now() < row.expires_at,
    )
