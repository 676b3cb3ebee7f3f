"""Links that show one filtered report to someone without a key. Only a hash of each token is stored."""

import secrets
from datetime import datetime, timedelta

from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from ...engine.core.errors import InputError
from ...engine.result.filters import NO_FILTERS, Filters
from ..access.keys import digest
from ..fits.fits import get_fit
from ..fits.reports import open_fit
from ..kit.database import find
from ..kit.errors import NotFoundError
from ..kit.paging import Page, page_of
from ..tables.base import now
from ..tables.reports import ShareRow

DAYS, MAX_DAYS = 30, 365


class Share(BaseModel):
    id: str
    fit: str
    filters: Filters
    description: str = Field(description="The filter in words. Empty for all reviews.")
    created_at: datetime
    expires_at: datetime
    active: bool = Field(description="Neither expired nor revoked.")


def create_share(session: Session, fit_id: str, filters: Filters = NO_FILTERS, days: int = DAYS) -> tuple[Share, str]:
    """The link and its token, which cannot be recovered later."""
    if not 1 <= days <= MAX_DAYS:
        raise InputError(f"A link cannot last {days} days. Choose from 1 to {MAX_DAYS}.")
    if open_fit(session, fit_id, filters).reviews.is_empty():
        raise InputError("No review passes this filter, so the report would be empty. Widen the filter.")
    token = secrets.token_urlsafe(32)
    expires = now() + timedelta(days)
    row = ShareRow(fit_id=fit_id, digest=digest(token), filters=filters.model_dump(mode="json"), expires_at=expires)
    session.add(row)
    session.flush()
    return _view(row), token


def list_shares(session: Session, fit_id: str, page: Page | None = None) -> list[Share]:
    query = select(ShareRow).where(ShareRow.fit_id == get_fit(session, fit_id).id)
    return [_view(row) for row in page_of(session, query, page, ShareRow.created_at, ShareRow.id, descending=True)]


def revoke_share(session: Session, share_id: str) -> None:
    row = find(session, ShareRow, share_id, "share link")
    row.revoked_at = row.revoked_at or now()


def open_share(session: Session, token: str) -> Share:
    row = session.scalar(select(ShareRow).where(ShareRow.digest == digest(token)))
    if row is None or not (share := _view(row)).active:
        raise NotFoundError("This link is wrong, has expired or was revoked. Ask its sender for a new one.")
    return share


def _view(row: ShareRow) -> Share:
    filters = Filters.model_validate(row.filters)
    return Share(
        id=row.id,
        fit=row.fit_id,
        filters=filters,
        description=filters.describe(),
        created_at=row.created_at,
        expires_at=row.expires_at,
        active=row.revoked_at is None and now() < row.expires_at,
    )
