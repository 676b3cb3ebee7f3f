"""Idempotency-Key. The answer is stored in the transaction that does the work, so there is never only one of them."""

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


UNKEPT = Depends(_no_store)
"""For an answer that holds a secret or a review's text, which must not be kept as an idempotency receipt."""


class Repeated(Exception):  # noqa: N818
    """Not a failure: it carries the first request's answer past the route."""

    def __init__(self, receipt: Receipt) -> None:
        self.receipt = receipt


async def idempotent(
    request: Request, caller: Caller, key: Annotated[str | None, Header(alias=HEADER, include_in_schema=False)] = None
) -> None:
    if request.method != "POST" or not key:
        return
    # The role is part of the name because this runs before the route's own check of it.
    claim = Receipt(key=digest(f"{caller.key_id} {caller.role} {key}"), fingerprint=await _fingerprint(request))
    if earlier := await run_in_threadpool(receipts.earlier, claim):
        raise Repeated(earlier)
    request.state.receipt = claim


async def _fingerprint(request: Request) -> str:
    """A form counts by its fields, since a client picks a new multipart boundary each time."""
    content = hashlib.sha256(f"{request.url.path}?{request.url.query}".encode())
    try:
        content.update(await request.body())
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
