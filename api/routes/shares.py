from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field

from ...frontend.access import EDITOR, Db
from ...service.fits.fits import get_fit
from ...service.kit.paging import Page
from ...service.reporting import shares
from ...service.reporting.shares import DAYS, MAX_DAYS, Share, SharedScorecard
from ..idempotency import NO_STORE
from ..listing import listing
from ..reporting import filter_parameters, public_url, read_filters

router = APIRouter(tags=["share links"], dependencies=[EDITOR])


class NewShare(BaseModel):
    model_config = ConfigDict(extra="forbid")

    days: int = Field(DAYS, ge=1, le=MAX_DAYS, description="How long the link works.", examples=[7])
    live: bool = Field(False, description="Follow the current fit, new reviews and edits. By default it is a snapshot.")
    scorecard: SharedScorecard | None = Field(None, description="Show one segment's scorecard, and not the report.")


class CreatedShare(Share):
    url: str = Field(description="Shown only this once.")


@router.post("/fits/{fit_id}/shares", status_code=201, dependencies=[NO_STORE], openapi_extra=filter_parameters())
def create_share(request: Request, session: Db, fit_id: str, body: NewShare | None = None) -> CreatedShare:
    """A read-only link to the report on the reviews that pass the filter. Whoever has it needs no key."""
    [filters] = read_filters(request)
    wanted = body or NewShare()
    share, token = shares.create_share(
        session, fit_id, filters, wanted.days, live=wanted.live, scorecard=wanted.scorecard
    )
    return CreatedShare(**dict(share), url=public_url(request, f"/shared/{token}"))


@listing(router, "/datasets/{dataset_id}/shares", EDITOR, without=["filters"])
def list_dataset_shares(session: Db, page: Page, dataset_id: str) -> list[Share]:
    """All the dataset's links, newest first."""
    return shares.list_shares(session, dataset_id, page)


@listing(router, "/fits/{fit_id}/shares", EDITOR, without=["filters"])
def list_shares(session: Db, page: Page, fit_id: str) -> list[Share]:
    """All the links of this fit's dataset, whichever fit they show."""
    return shares.list_shares(session, get_fit(session, fit_id).dataset_id, page)


@router.delete("/shares/{share_id}", status_code=204)
def revoke_share(session: Db, share_id: str) -> None:
    """The link stops working at once."""
    shares.revoke_share(session, share_id)
