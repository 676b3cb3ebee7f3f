"""The stored answers behind Idempotency-Key."""

from datetime import timedelta

from sqlalchemy import delete
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from ...engine.core.errors import InputError
from ..tables.base import now
from ..tables.jobs import Receipt
from .database import transaction

LIFE = timedelta(hours=24)


def earlier(claim: Receipt) -> Receipt | None:
    with transaction() as session:
        receipt = session.get(Receipt, claim.key)
    if receipt and receipt.fingerprint != claim.fingerprint:
        raise InputError("This Idempotency-Key came with a different request before. Use a new key for a new request.")
    return receipt


def commit_with(session: Session, receipt: Receipt) -> Receipt | None:
    """Commit the work with its receipt. If a request with the same key was first, roll back and return its receipt."""
    session.add(receipt)
    try:
        session.commit()
    except IntegrityError:
        session.rollback()
        if twin := earlier(receipt):
            return twin
        raise
    return None


def forget_old() -> None:
    with transaction() as session:
        session.execute(delete(Receipt).where(Receipt.created_at < now() - LIFE))
