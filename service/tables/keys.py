from datetime import datetime
from typing import Literal

from sqlalchemy import ForeignKey, Text
from sqlalchemy.orm import Mapped, mapped_column

from .base import Base, Created, Id

Role = Literal["viewer", "editor", "admin"]


class Key(Base):
    __tablename__ = "api_keys"

    id: Mapped[Id]
    name: Mapped[str]
    role: Mapped[Role] = mapped_column(Text)
    digest: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[Created]
    revoked_at: Mapped[datetime | None]


class BrowserSession(Base):
    __tablename__ = "browser_sessions"

    digest: Mapped[str] = mapped_column(primary_key=True)
    key_id: Mapped[str | None] = mapped_column(ForeignKey("api_keys.id", ondelete="CASCADE"))
    """Null if it began with a sign-in link."""
    role: Mapped[Role] = mapped_column(Text)
    expires_at: Mapped[datetime]


class SignInLink(Base):
    __tablename__ = "sign_in_links"

    digest: Mapped[str] = mapped_column(primary_key=True)
    role: Mapped[Role] = mapped_column(Text)
    expires_at: Mapped[datetime]


class FailedSignIn(Base):
    __tablename__ = "failed_sign_ins"

    id: Mapped[Id]
    address: Mapped[str] = mapped_column(index=True)
    created_at: Mapped[Created]
