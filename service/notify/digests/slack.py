"""Posts a message to one of Slack's incoming webhooks. Its address is the secret, so no error names it."""

import json
from collections.abc import Callable, Iterator

import httpx

from ...kit.network import asked_pause, guarded_client
from .formats import as_slack
from .message import Message, NotSentError, UnconfirmedError

GATEWAY_ERRORS = (502, 504)
"""The gateway lost touch with Slack, which may have posted the message."""
REMEDIES = {
    403: "The webhook may no longer post there.",
    404: "The webhook or its channel is gone.",
    410: "The channel is archived.",
}


def post_to_slack(message: Message, url: str, hand_over: Callable[[], None]) -> None:
    """`hand_over` is called once the connection stands, just before the message is sent.

    slack-sdk's own client is not used: it has no such moment, follows redirects, and sends again by itself.
    """
    content, is_handed_over = json.dumps(as_slack(message)).encode(), False

    def body() -> Iterator[bytes]:
        nonlocal is_handed_over
        hand_over()
        is_handed_over = True
        yield content

    headers = {"Content-Type": "application/json", "Content-Length": str(len(content))}
    try:
        with guarded_client() as client, client.stream("POST", url, content=body(), headers=headers) as answer:
            status = answer.status_code
    except httpx.HTTPError as error:
        if is_handed_over:
            raise UnconfirmedError("Slack did not say whether it took the message.") from error
        raise NotSentError(f"Slack did not answer ({type(error).__name__}).", is_temporary=True) from error
    if status in GATEWAY_ERRORS:
        raise UnconfirmedError(f"Slack answered {status}, which does not say whether it took the message.")
    if not answer.is_success:
        is_temporary = status == 429 or status >= 500
        remedy = "" if is_temporary else f" {REMEDIES.get(status, '')} Check the webhook's address.".replace("  ", " ")
        raise NotSentError(f"Slack answered {status}.{remedy}", is_temporary=is_temporary, seconds=asked_pause(answer))
