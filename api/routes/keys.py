from fastapi import APIRouter
from pydantic import Field

from ...frontend.access import ADMIN, Db
from ...service.access import keys
from ...service.access.keys import KeyView, NewKey
from ...service.kit.paging import Page
from ..idempotency import NO_STORE
from ..listing import listing

router = APIRouter(tags=["keys"], dependencies=[ADMIN])


class CreatedKey(KeyView):
    key: str = Field(description="Shown only this once.")


@router.post("/keys", status_code=201, dependencies=[NO_STORE])
def create_key(session: Db, body: NewKey) -> CreatedKey:
    row, secret = keys.create_key(session, body.name, body.role)
    return CreatedKey(key=secret, **KeyView.model_validate(row).model_dump())


@listing(router, "/keys", ADMIN)
def list_keys(session: Db, page: Page) -> list[KeyView]:
    return [KeyView.model_validate(key) for key in keys.list_keys(session, page)]


@router.delete("/keys/{key_id}", status_code=204)
def revoke_key(session: Db, key_id: str) -> None:
    """The key stops working at once, and so do the browser sessions that began with it."""
    keys.revoke_key(session, key_id)
