"""What every route and page depends on: the request's database session, and the role that it needs."""

import secrets
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request, Response
from sqlalchemy.orm import Session

from ..service.access import keys, sessions
from ..service.access.keys import Principal
from ..service.kit.database import transaction
from ..service.kit.errors import ForbiddenError, SignInError
from ..service.kit.settings import get_settings
from ..service.tables.keys import Role

COOKIE = "whystars_session"
CSRF_HEADER = "X-CSRF-Token"
CSRF_FIELD = "csrf_token"
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
NO_KEY = "This needs a valid key. Send `Authorization: Bearer KEY`; `whystars keys create` makes one."


def identify(request: Request) -> Principal | None:
    """A request that names a key is judged by that key alone, whatever cookie it has."""
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    with transaction() as session:
        if scheme.lower() == "bearer":
            return keys.holder_of(session, secret.strip())
        return sessions.holder_of(session, request.cookies[COOKIE]) if COOKIE in request.cookies else None


async def _session(request: Request) -> Session:
    session: Session = request.state.session
    return session


async def _caller(request: Request) -> Principal:
    principal: Principal | None = request.state.principal
    if principal is None:
        raise SignInError(NO_KEY)
    return principal


Db = Annotated[Session, Depends(_session)]
"""Committed just before an answer below 400 is sent, and otherwise rolled back."""
Caller = Annotated[Principal, Depends(_caller)]


@dataclass(frozen=True)
class Needs:
    """The least role that a route admits. None admits anyone."""

    role: Role | None

    async def __call__(self, request: Request) -> None:
        changes = request.method not in SAFE_METHODS
        if changes and request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site"):
            raise ForbiddenError("Another site's page cannot make changes here.")
        if self.role is None:
            return
        principal = await _caller(request)
        if not principal.can(self.role):
            raise ForbiddenError(f"This needs the {self.role} role, and yours is {principal.role}. Ask an admin.")
        if changes and principal.csrf_token:
            sent = request.headers.get(CSRF_HEADER) or (await request.form()).get(CSRF_FIELD)
            if not isinstance(sent, str) or not secrets.compare_digest(
                keys.digest(sent), keys.digest(principal.csrf_token)
            ):
                raise ForbiddenError("The request lacks this session's CSRF token. Reload the page and try again.")


PUBLIC = Depends(Needs(None))
VIEWER = Depends(Needs("viewer"))
EDITOR = Depends(Needs("editor"))
ADMIN = Depends(Needs("admin"))


def sign_in(request: Request, response: Response, secret: str) -> None:
    """Begin a browser session from a key or a one-time token. Raises SignInError or RateLimitError."""
    settings = get_settings()
    cookie = sessions.begin(secret.strip(), request.client.host if request.client else "")
    secure = "https" in (request.url.scheme, settings.public_url and settings.public_url.scheme)
    age = round(settings.session_hours * 3600)
    response.set_cookie(COOKIE, cookie, max_age=age, httponly=True, samesite="lax", secure=secure)


def sign_out(request: Request, response: Response) -> None:
    sessions.end(request.state.session, request.cookies.get(COOKIE, ""))
    response.delete_cookie(COOKIE)
