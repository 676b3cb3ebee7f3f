"""What happens around every request, from the outside in: `Observed`, `Gate`, `Turns` and `UnitOfWork`."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import anyio
import structlog
from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..frontend.access import NO_KEY, identify
from ..service.kit import receipts
from ..service.kit.database import new_session
from ..service.kit.errors import SignInError
from ..service.kit.settings import get_settings
from . import idempotency, metrics, problems
from .bodies import within_limits

Result = TypeVar("Result")

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    # A browser's Back button shows any page that it has stored, even after signing out.
    "Cache-Control": "private, no-store",
}
PROBES = ("/healthz", "/readyz")
LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1")

log = structlog.get_logger()


@dataclass
class Observed:
    """Adds the safety headers, answers any error, and logs and counts the request."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        request, request_id, started, status = Request(scope), secrets.token_hex(8), time.perf_counter(), 0
        request.state.principal = request.state.receipt = None
        request.state.has_large_body = False

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                for name, value in (HEADERS | {"X-Request-Id": request_id}).items():
                    headers.setdefault(name, value)
            await send(message)

        with structlog.contextvars.bound_contextvars(request=request_id):
            try:
                await self.app(scope, receive, send_with_headers)
            except Exception as error:
                if status:
                    raise
                await problems.answer(request, error)(scope, receive, send_with_headers)
            finally:
                _record(request, status, time.perf_counter() - started)


def _record(request: Request, status: int, seconds: float) -> None:
    """Log and count a request by its route's pattern. The address itself can hold a token or review text."""
    route = getattr(request.scope.get("route"), "path", "other")
    if route != "other" and request.scope["path"].startswith(problems.API):
        route = problems.API + route
    metrics.observe(request.method, route, status, seconds)
    key = request.state.principal and request.state.principal.key_id
    write = log.debug if route in PROBES else log.info
    write("request", method=request.method, route=route, status=status, seconds=round(seconds, 4), key_id=key)


@dataclass
class Gate:
    """Checks the Host and the caller before any of the body is read, then caps the body."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in PROBES:
            await self.app(scope, receive, send)
            return
        request = Request(scope)
        _check_host(request)
        if not scope["path"].startswith("/static/"):
            request.state.principal = await run_in_threadpool(identify, request)
        if request.state.principal is None and scope["path"].startswith(problems.API):
            raise SignInError(NO_KEY)
        await self.app(scope, within_limits(request, receive), send)


def _check_host(request: Request) -> None:
    """Refuse an unknown Host. This stops DNS rebinding, where another site points its own name at this address."""
    settings = get_settings()
    own_address = (request.scope.get("server") or [None])[0]
    allowed = [*LOCAL_HOSTS, own_address, *settings.allowed_hosts, settings.public_url and settings.public_url.host]
    host = request.headers.get("Host", "").lower()
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    if name not in [one.lower().strip("[]") for one in allowed if one]:
        raise HTTPException(400, "This server does not answer to that host name. Add it to WHYSTARS_ALLOWED_HOSTS.")


@dataclass
class UnitOfWork:
    """Gives a request one database session, and commits it before the client hears of success."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        state = Request(scope).state
        state.session = session = new_session()
        held: list[Message] = []

        async def send_after_commit(message: Message) -> None:
            if (message["type"] == "http.response.start" and message["status"] < 400) or (held and state.receipt):
                held.append(message)
            else:
                if held:
                    if session.in_transaction():
                        await _on_own_thread(session.commit)
                    await send(held.pop())
                await send(message)

        try:
            await self.app(scope, receive, send_after_commit)
            if held:
                headers = Headers(raw=held[0]["headers"])
                state.receipt.status, state.receipt.content_type = held[0]["status"], headers.get("Content-Type")
                if "no-store" not in headers.get("Cache-Control", ""):
                    state.receipt.body = b"".join(message.get("body", b"") for message in held)
                if earlier := await _on_own_thread(lambda: receipts.commit_with(session, state.receipt)):
                    raise idempotency.RepeatedRequest(earlier)
                for message in held:
                    await send(message)
        except idempotency.RepeatedRequest as repeated:
            await idempotency.replay(repeated.receipt)(scope, receive, send)
        finally:
            if session.in_transaction():
                await _on_own_thread(session.close)


async def _on_own_thread(function: Callable[[], Result]) -> Result:
    """Run outside the thread pool, since every pooled thread may be waiting for the lock that this call releases."""
    with anyio.CancelScope(shield=True):
        result = await anyio.to_thread.run_sync(function, limiter=anyio.CapacityLimiter(1))
    return result  # noqa: RET504 (to a type checker, the scope might swallow an error and return nothing)
