from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from ...frontend.access import ADMIN, Db
from ...service.jobs.jobs import Accepted
from ...service.kit.paging import USUAL_LIMIT, Page
from ...service.notify.digests import digests, sending
from ...service.notify.digests.digests import DigestChange, DigestDeliveryView, DigestView, NewDigest
from ...service.notify.digests.message import Message
from ..listing import listing

router = APIRouter(tags=["digests"], dependencies=[ADMIN])


class NewDelivery(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"test": True}]})

    test: bool = Field(description="A test is marked as one, and the next digest says the same again.")


@router.post("/datasets/{dataset_id}/digests", status_code=201)
def create_digest(session: Db, dataset_id: str, digest: NewDigest) -> DigestView:
    """Tell these people, or a Slack channel, what is new, worse and better in some of the reviews."""
    return DigestView.of(digests.create_digest(session, dataset_id, digest))


@listing(router, "/datasets/{dataset_id}/digests", ADMIN, without=["filters"])
def list_digests(session: Db, page: Page, dataset_id: str) -> list[DigestView]:
    return [DigestView.of(row) for row in digests.list_digests(session, dataset_id, page)]


@router.get("/digests/{digest_id}")
def get_digest(session: Db, digest_id: str) -> DigestView:
    return DigestView.of(digests.get_digest(session, digest_id))


@router.patch("/digests/{digest_id}")
def change_digest(session: Db, digest_id: str, change: DigestChange) -> DigestView:
    """Change, pause or resume it."""
    return DigestView.of(digests.change_digest(session, digest_id, change))


@router.delete("/digests/{digest_id}", status_code=204)
def delete_digest(session: Db, digest_id: str) -> None:
    """Messages that wait for another try are dropped."""
    digests.delete_digest(session, digest_id)


@router.get("/digests/{digest_id}/preview")
def preview_digest(session: Db, digest_id: str) -> Message:
    """What it would say if it went now. Nothing is sent."""
    return digests.preview(session, digest_id)


@router.post("/digests/{digest_id}/deliveries", status_code=202)
def send_digest(session: Db, digest_id: str, delivery: NewDelivery) -> Accepted:
    """Send it now, as a test or in earnest."""
    return sending.send_now(session, digest_id, is_test=delivery.test)


@listing(router, "/digests/{digest_id}/deliveries", ADMIN, usual_limit=USUAL_LIMIT)
def list_digest_deliveries(session: Db, page: Page, digest_id: str) -> list[DigestDeliveryView]:
    """Its messages, newest first."""
    return [DigestDeliveryView.model_validate(row) for row in digests.list_deliveries(session, digest_id, page)]
