"""Browser sessions, which begin with a key or a one-time link."""

import math
import secrets
from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from ..kit.database import transaction
from ..kit.errors import RateLimitError, SignInError
from ..kit.settings import get_settings
from ..tables.base import now
from ..tables.keys import BrowserSession, FailedSignIn, Key, Role, SignInLink
from . import keys
from .keys import Principal, digest

LINK_LIFE = timedelta(hours=1)
MAX_FAILURES = 10
FAILURE_WINDOW = timedelta(minutes=5)


def create_link(session: Session, port: int, role: Role = "admin", host: str = "127.0.0.1") -> str:
    host = "127.0.0.1" if host == "0.0.0.0" else "[::1]" if host == "::" else f"[{host}]" if ":" in host else host
    base_url = str(get_settings().public_url or f"http://{host}:{port}")
    token = secrets.token_urlsafe(32)
    session.add(SignInLink(digest=digest(token), role=role, expires_at=now() + LINK_LIFE))
    return f"{base_url.rstrip('/')}/sign-in?token={token}"


def begin(secret: str, address: str) -> str:
    """Trade a key or a link's token for a cookie. This has its own transaction, so that a failed try stays counted."""
    with transaction() as session:
        _limit_failed_tries(session, address)
        holder = keys.holder_of(session, secret)
        link = delete(SignInLink).where(SignInLink.digest == digest(secret), SignInLink.expires_at > now())
        role = holder.role if holder else session.scalar(link.returning(SignInLink.role))
        if role:
            cookie = secrets.token_urlsafe(32)
            expires_at = now() + timedelta(hours=get_settings().session_hours)
            key_id = holder.key_id if holder else None
            session.add(BrowserSession(digest=digest(cookie), key_id=key_id, role=role, expires_at=expires_at))
            return cookie
        session.add(FailedSignIn(address=address))
    raise SignInError("That key or link is not valid. A link works once: run `whystars login` for another.")


def _limit_failed_tries(session: Session, address: str) -> None:
    recent = select(FailedSignIn.created_at).where(
        FailedSignIn.address == address, FailedSignIn.created_at > now() - FAILURE_WINDOW
    )
    oldest = session.scalar(recent.order_by(FailedSignIn.created_at.desc()).offset(MAX_FAILURES - 1).limit(1))
    if oldest:
        seconds = math.ceil((oldest + FAILURE_WINDOW - now()).total_seconds())
        raise RateLimitError(f"Too many sign-ins have failed. Try again in {seconds} seconds.", seconds)


def holder_of(session: Session, cookie: str) -> Principal | None:
    query = select(BrowserSession, Key.name).outerjoin(Key).where(Key.revoked_at.is_(None))
    row = session.execute(
        query.where(BrowserSession.digest == digest(cookie), BrowserSession.expires_at > now())
    ).first()
    if row is None:
        return None
    found, name = row
    return Principal(name or "sign-in link", found.role, found.key_id, csrf_token=digest("csrf " + cookie))


def end(session: Session, cookie: str) -> None:
    session.execute(delete(BrowserSession).where(BrowserSession.digest == digest(cookie)))


def forget_expired() -> None:
    with transaction() as session:
        session.execute(delete(BrowserSession).where(BrowserSession.expires_at < now()))
        session.execute(delete(SignInLink).where(SignInLink.expires_at < now()))
        session.execute(delete(FailedSignIn).where(FailedSignIn.created_at < now() - FAILURE_WINDOW))
