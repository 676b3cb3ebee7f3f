from fastapi import APIRouter, Response

from ...frontend.access import ADMIN, Db
from ...service import webhooks
from ...service.webhooks import CreatedWebhook, NewWebhook, WebhookView

router = APIRouter(tags=["webhooks"], dependencies=[ADMIN])


@router.post("/webhooks", status_code=201)
def create_webhook(session: Db, response: Response, webhook: NewWebhook) -> CreatedWebhook:
    """Send these events of every dataset to an address."""
    response.headers["Cache-Control"] = "no-store"
    return CreatedWebhook.model_validate(webhooks.create_webhook(session, webhook))


@router.get("/webhooks")
def list_webhooks(session: Db) -> list[WebhookView]:
    return [WebhookView.model_validate(row) for row in webhooks.list_webhooks(session)]


@router.delete("/webhooks/{webhook_id}", status_code=204)
def delete_webhook(session: Db, webhook_id: str) -> None:
    """Messages that wait for a retry are dropped."""
    webhooks.delete_webhook(session, webhook_id)
