"""Bounds what one key or link has under way in this process, so that it cannot use up the threads or the memory."""

from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

import anyio
import structlog
from anyio.lowlevel import RunVar
from fastapi import HTTPException, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..service.kit.errors import RateLimitError
from .bodies import PIECE_BYTES, pieces

KEY_TURNS, LINK_TURNS = 8, 4
MOST_WAITING = 200
LINKS = ("/shared/", "/label/")
LOOK_SECONDS = 0.5
"""A link's readers count as slow once none of its answers has begun or ended for this long."""
STALL_SECONDS = 60
"""A client loses its turn if it takes this long over one piece of its request or of the answer."""
RETRY_SECONDS = 5
BUSY = "This key or link has too many requests under way. Wait for some of them to end, and try again."

_callers: RunVar[dict[str, "Caller"]] = RunVar("callers")

log = structlog.get_logger()


@dataclass
class Caller:
    """A key or a link, for as long as it has requests under way."""

    turns: anyio.CapacityLimiter
    large_body: anyio.Semaphore = field(default_factory=lambda: anyio.Semaphore(1))
    """A caller has one large body under way at a time."""
    requests: int = 0
    """Those that have a turn, and those that wait for one."""
    being_read: int = 0
    """Answers that wait for the client to read them."""
    last_change: float = 0
    """When an answer last began or ended."""

    async def wait_unless_behind_readers(self) -> None:
        """For a link, whose users are strangers to each other. Work ends soon, but a slow reader may take hours."""

        async def give_up_behind_readers() -> None:
            await anyio.sleep(LOOK_SECONDS)
            while self.being_read < LINK_TURNS or anyio.current_time() - self.last_change < LOOK_SECONDS:
                await anyio.sleep(LOOK_SECONDS / 5)
            waiting.cancel_scope.cancel()

        async with anyio.create_task_group() as waiting:
            waiting.start_soon(give_up_behind_readers)
            await self.turns.acquire()
            waiting.cancel_scope.cancel()
            return
        raise RateLimitError(BUSY, RETRY_SECONDS)


def _name_of(request: Request) -> str | None:
    """A link's page and its file count apart. Sign-in and static files have no bound, as anyone could use it up."""
    if principal := request.state.principal:
        return str(principal.key_id or principal.csrf_token)
    return str(request.scope["path"]) if request.scope["path"].startswith(LINKS) else None


@asynccontextmanager
async def _turn(name: str) -> AsyncIterator[Caller]:
    is_link = name.startswith(LINKS)
    turns = LINK_TURNS if is_link else KEY_TURNS
    callers = _callers.get({})
    _callers.set(callers)
    caller = callers.setdefault(name, Caller(anyio.CapacityLimiter(turns)))
    if caller.requests >= turns + MOST_WAITING:
        raise RateLimitError(BUSY, RETRY_SECONDS)
    caller.requests += 1
    try:
        await (caller.wait_unless_behind_readers() if is_link else caller.turns.acquire())
        try:
            yield caller
        finally:
            caller.turns.release()
            caller.last_change = anyio.current_time()
    finally:
        caller.requests -= 1
        if not caller.requests:
            del callers[name]


def _in_pieces(message: Message) -> Iterator[Message]:
    if len(message.get("body", b"")) <= PIECE_BYTES:
        yield message
    else:
        yield from ({**message, "body": piece, "more_body": True} for piece in pieces(message["body"]))
        yield {**message, "body": b""}


class _StalledReader(Exception):  # noqa: N818
    """Raised to give up an answer."""


@dataclass
class Turns:
    """A request holds one of its caller's turns from before its body is read until its answer has gone."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        request, has_body = Request(scope), False

        async def receive_in_turn() -> Message:
            nonlocal has_body
            if has_body:  # A response that streams listens for the client to leave, which may rightly take long.
                return await receive()
            was_large = request.state.has_large_body
            try:
                with anyio.fail_after(STALL_SECONDS):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, "The rest of the request did not arrive. Send it again.") from None
            has_body = not message.get("more_body")
            if request.state.has_large_body and not was_large:
                await held.enter_async_context(caller.large_body)
            return message

        async def send_in_pieces(message: Message) -> None:
            """Given a whole answer, the server would copy it to its buffer and return, which would end the turn."""
            if message["type"] == "http.response.start":
                caller.last_change = anyio.current_time()
            caller.being_read += 1
            try:
                for part in _in_pieces(message):
                    with anyio.fail_after(STALL_SECONDS):
                        await send(part)
            except TimeoutError:
                raise _StalledReader from None
            finally:
                caller.being_read -= 1

        async with AsyncExitStack() as held:
            name = _name_of(request)
            caller = await held.enter_async_context(_turn(name)) if name else Caller(anyio.CapacityLimiter(1))
            try:
                await self.app(scope, receive_in_turn, send_in_pieces)
            except _StalledReader:
                log.warning("reader stalled")  # The server closes a connection whose answer is left unfinished.
