"""API keys. Only a hash is stored; a key is 256 random bits, so a slow hash would add nothing."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime
from typing import get_args

from pydantic import BaseModel, ConfigDict
from sqlalchemy import select
from sqlalchemy.orm import Session

from ..kit.database import find
from ..kit.names import Name
from ..kit.paging import Page, page_of
from ..tables.base import now
from ..tables.keys import Key, Role

ROLES: tuple[Role, ...] = get_args(Role)


@dataclass(frozen=True)
class Principal:
    """Who is asking."""

    name: str
    role: Role
    key_id: str | None
    csrf_token: str | None = None
    """Set for a browser session, whose every change must carry it."""

    def can(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)


class NewKey(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name
    role: Role


class KeyView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    name: str
    role: Role
    created_at: datetime
    revoked_at: datetime | None


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def create_key(session: Session, name: str, role: Role) -> tuple[Key, str]:
    """The row and the key itself, which cannot be recovered later."""
    secret = "ws_" + secrets.token_urlsafe(32)
    key = Key(name=name, role=role, digest=digest(secret))
    session.add(key)
    session.flush()
    return key, secret


def list_keys(session: Session, page: Page | None = None) -> list[Key]:
    return page_of(session, select(Key), page, Key.created_at, Key.id)


def revoke_key(session: Session, key_id: str) -> Key:
    """The key stops working at once, and so do the browser sessions that began with it."""
    key = find(session, Key, key_id, "key")
    key.revoked_at = key.revoked_at or now()
    return key


def holder_of(session: Session, secret: str) -> Principal | None:
    key = session.scalar(select(Key).where(Key.digest == digest(secret), Key.revoked_at.is_(None)))
    return Principal(key.name, key.role, key.id) if key else None
