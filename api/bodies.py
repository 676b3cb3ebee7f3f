"""Keeps a request's body from costing more than it should: it is capped and counted as it arrives, before any parsing.

The bytes of JSON say little about its cost. 8 MB of `{}` holds 2.8 million entries, each with its own validation error.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_origin

import numpy as np
from fastapi import HTTPException, Request, params
from fastapi.concurrency import run_in_threadpool
from starlette.types import Message, Receive

from ..engine.core.errors import LimitError
from ..frontend.access import NO_KEY
from ..service.datasets.reviews import MAX_BATCH
from ..service.kit.errors import SignInError
from .field_errors import MOST_FIELDS

MB = 2**20
UPLOAD_BYTES = 2049 * MB
BODY_BYTES = 128 * MB
VIEWER_BYTES = 32 * MB
ANONYMOUS_BYTES = MB
FORM_BYTES = MB
"""For a form that brings no file. Any route may parse one, on the event loop, to look for its CSRF token."""
LARGE_BYTES, LARGE_ENTRIES = MB, 1000
"""Past either, a body that is held in memory counts as large."""
PIECE_BYTES = MB // 4
MOST_VALUES = 1_000_000
MOST_IN_ENTRY = 20_000
"""Values in one entry of a list, or in a body that is no list. An entry's faults are all found before any is told."""

_QUOTE, _COMMA = b'",'
_NOT_MARKS = bytes(set(range(256)) - set(b'",[]{}'))
_DEPTH_CHANGE = np.zeros(256, np.int8)
_DEPTH_CHANGE[list(b"[{]}")] = 1, 1, -1, -1


@dataclass
class JsonTally:
    """Counts a document's values, piece by piece, from the commas and opening brackets outside its strings.

    It raises HTTPException, since FastAPI's body parser passes on no other kind of error.
    """

    values: int = 0
    entries: int = 1
    in_entry: int = 0
    depth: int = 0
    is_list: bool | None = None
    in_string: bool = False
    open_escape: bool = False

    def add(self, piece: bytes) -> None:
        marks = self._marks(piece)
        if not len(marks):
            return
        if self.is_list is None:
            self.is_list = bool(marks[0] == ord("["))
        changes = _DEPTH_CHANGE[marks]
        depths = self.depth + changes.cumsum()
        begins_entry = ((marks == _COMMA) & (depths == 1) & self.is_list)[changes >= 0]
        sizes = np.diff(np.flatnonzero(begins_entry), prepend=-self.in_entry, append=len(begins_entry))
        self.depth, self.in_entry = int(depths[-1]), int(sizes[-1])
        self.values += len(begins_entry)
        self.entries += len(sizes) - 1
        if self.entries > MAX_BATCH:
            raise HTTPException(413, f"The list has more than the limit of {MAX_BATCH:,} entries. Send it in parts.")
        if sizes.max() > MOST_IN_ENTRY:
            holder = "An entry of the list" if self.is_list else "The request"
            raise HTTPException(413, f"{holder} has more than the limit of {MOST_IN_ENTRY:,} values. Send fewer.")
        if self.values > MOST_VALUES:
            raise HTTPException(413, f"The list has more than the limit of {MOST_VALUES:,} values. Send it in parts.")

    def _marks(self, piece: bytes) -> np.ndarray:
        """The commas and brackets that are outside strings."""
        if b"\0" in piece:  # Python would also parse UTF-16, whose bytes this count would misread.
            raise HTTPException(422, "The request is not JSON in UTF-8. Send it in that encoding.")
        piece = (b"\\" * self.open_escape + piece).replace(b"\\\\", b"").replace(b'\\"', b"")
        self.open_escape = piece.endswith(b"\\")
        marks = np.frombuffer(piece.translate(None, _NOT_MARKS), np.uint8)
        is_quote = marks == _QUOTE
        quoted = np.logical_xor.accumulate(is_quote) ^ self.in_string
        self.in_string ^= bool(is_quote.sum() % 2)
        outside: np.ndarray = marks[~(quoted | is_quote)]
        return outside


def within_limits(request: Request, receive: Receive) -> Receive:
    """Refuse a body that says it is too large. Otherwise give a `receive` that refuses once it proves to be."""
    declared = request.headers.get("Content-Length", "")
    if declared.isdecimal() and int(declared) > (limit := _byte_limit(request, _is_multipart(request))):
        raise LimitError(_too_large(limit)) if request.state.principal else SignInError(NO_KEY)
    received, tally = 0, JsonTally()

    async def receive_within_limits() -> Message:
        nonlocal received
        message = await receive()
        body, field = message.get("body", b""), _body_field(request)
        takes_form = field is not None and isinstance(field.field_info, params.Form)
        is_file = takes_form and _is_multipart(request)
        limit = FORM_BYTES if _is_form(request) and not is_file else _byte_limit(request, is_file)
        received += len(body)
        if received > limit:
            raise HTTPException(413, _too_large(limit))
        if field is not None and not takes_form:
            for piece in pieces(body):
                tally.add(piece)
        request.state.has_large_body = limit < UPLOAD_BYTES and (
            received > LARGE_BYTES or tally.entries > LARGE_ENTRIES
        )
        return message

    return receive_within_limits


def pieces(data: bytes) -> Iterator[bytes]:
    return (data[start : start + PIECE_BYTES] for start in range(0, len(data), PIECE_BYTES))


def _is_multipart(request: Request) -> bool:
    return request.headers.get("Content-Type", "").lower().startswith("multipart/form-data")


def _is_form(request: Request) -> bool:
    return _is_multipart(request) or "x-www-form-urlencoded" in request.headers.get("Content-Type", "").lower()


def _body_field(request: Request) -> Any:
    """What the route takes as its body. It is known by the time that the body is read."""
    return getattr(request.scope.get("route"), "body_field", None)


def _byte_limit(request: Request, is_file: bool) -> int:
    principal = request.state.principal
    if principal is None:
        return ANONYMOUS_BYTES
    if not principal.can("editor"):
        return VIEWER_BYTES
    return UPLOAD_BYTES if is_file else BODY_BYTES  # Only a file is spooled to disk. Any other body is held in memory.


def _too_large(limit: int) -> str:
    return f"The request is larger than the limit of {limit // MB} MB. Send it in parts."


async def validate_list(request: Request) -> None:
    """A dependency of every route. FastAPI would validate a list on the event loop, and go on after any fault."""
    field = _body_field(request)
    if field is None or get_origin(field.field_info.annotation) is not list:
        return
    try:
        entries = await request.json()  # The very list that FastAPI has parsed.
    except (ValueError, RecursionError):  # It did not come as JSON, which FastAPI goes on to say.
        return
    if isinstance(entries, list):
        await run_in_threadpool(_validate_in_place, field, entries)


def _validate_in_place(field: Any, entries: list[Any]) -> None:
    """Replace each entry by its model, which FastAPI takes as it is. Drop all that follow the first few faults."""
    faults = 0
    for at, entry in enumerate(entries):
        models, errors = field.validate([entry])
        faults += len(errors)
        if not errors:
            entries[at] = models[0]
        elif faults >= MOST_FIELDS:
            del entries[at + 1 :]
            return
