from fastapi import APIRouter

from ...frontend.access import ADMIN, Db
from ...service.kit.paging import USUAL_LIMIT, Page
from ...service.notify import webhooks
from ...service.notify.webhooks import CreatedWebhook, NewWebhook, WebhookView
from ..idempotency import NO_STORE
from ..listing import listing

router = APIRouter(tags=["webhooks"], dependencies=[ADMIN])


@router.post("/webhooks", status_code=201, dependencies=[NO_STORE])
def create_webhook(session: Db, webhook: NewWebhook) -> CreatedWebhook:
    """Send these events of every dataset to an address."""
    return CreatedWebhook.model_validate(webhooks.create_webhook(session, webhook))


@listing(router, "/webhooks", ADMIN)
def list_webhooks(session: Db, page: Page) -> list[WebhookView]:
    return [WebhookView.model_validate(row) for row in webhooks.list_webhooks(session, page=page)]


@listing(router, "/webhooks/{webhook_id}/deliveries", ADMIN, usual_limit=USUAL_LIMIT)
def list_deliveries(session: Db, page: Page, webhook_id: str) -> list[webhooks.Delivery]:
    """Its messages of the last 30 days, newest first."""
    return webhooks.list_deliveries(session, webhook_id, page)


@router.delete("/webhooks/{webhook_id}", status_code=204)
def delete_webhook(session: Db, webhook_id: str) -> None:
    """Messages that wait for a retry are dropped."""
    webhooks.delete_webhook(session, webhook_id)
