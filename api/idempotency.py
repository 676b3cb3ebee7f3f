"""Idempotency-Key. A request's work and its stored answer are committed together, so neither exists alone."""

import hashlib
from typing import Annotated

from fastapi import Depends, Header, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import FormData

from ..frontend.access import Caller
from ..service.access.keys import digest
from ..service.kit import receipts
from ..service.kit.errors import ConflictError
from ..service.tables.jobs import Receipt

HEADER = "Idempotency-Key"


def _no_store(response: Response) -> None:
    response.headers["Cache-Control"] = "no-store"


NO_STORE = Depends(_no_store)
"""For an answer that holds a secret or a review's text, which must not be kept as an idempotency receipt."""


class RepeatedRequest(Exception):  # noqa: N818
    """Raised to skip the route when a request repeats an earlier one. It carries the earlier answer."""

    def __init__(self, receipt: Receipt) -> None:
        self.receipt = receipt


async def idempotent(
    request: Request, caller: Caller, key: Annotated[str | None, Header(alias=HEADER, include_in_schema=False)] = None
) -> None:
    if request.method != "POST" or not key:
        return
    # This runs before the route checks the role, so the role is in the key: a viewer must not get an editor's answer.
    claim = Receipt(key=digest(f"{caller.key_id} {caller.role} {key}"), fingerprint=await _fingerprint(request))
    if earlier := await run_in_threadpool(receipts.earlier, claim):
        raise RepeatedRequest(earlier)
    request.state.receipt = claim


async def _fingerprint(request: Request) -> str:
    """A hash of the request. A form is hashed by its fields, since its multipart boundary changes each time."""
    content = hashlib.sha256(f"{request.url.path}?{request.url.query}".encode())
    try:
        await run_in_threadpool(content.update, await request.body())
    except RuntimeError:  # The route takes a form, which has consumed the body.
        content.update(await run_in_threadpool(_hash_form, await request.form()))
    return content.hexdigest()


def _hash_form(form: FormData) -> bytes:
    parts: list[tuple[str, str]] = []
    for name, value in form.multi_items():
        if isinstance(value, str):
            parts.append((name, value))
        else:
            parts.append((name, hashlib.file_digest(value.file, "sha256").hexdigest()))  # type: ignore[call-overload]
            value.file.seek(0)
    return ascii(parts).encode()


def replay(receipt: Receipt) -> Response:
    if receipt.body is None:
        raise ConflictError("This request has been carried out, and its answer held a secret that is not kept.")
    return Response(receipt.body, receipt.status, {"Idempotent-Replayed": "true"}, receipt.content_type)
