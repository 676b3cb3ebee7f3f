"""Adding, changing and describing a dataset's sources. `pulls.py` reads them."""

import itertools
from datetime import datetime
from typing import Literal, Self

import httpx
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from ....engine.core.errors import InputError
from ....engine.reading.sheet import tidy_name
from ...kit.database import find
from ...kit.encryption import decrypt, encrypt
from ...kit.errors import ConflictError
from ...kit.network import WebAddress
from ...kit.paging import Page, page_of
from ...tables.sources import Source
from ..datasets import get_dataset
from .base import HeaderValue, Identifier
from .fetching import same_site
from .google_sign_in import KeyFile
from .kinds import AnyConnection, NewSource
from .url import FileAtUrl
from .walking import Gap

NEEDS_ANSWER = "Its file can be read in more than one way, so nothing is imported until someone answers the question."


class SourceChange(BaseModel):
    """Pauses a source, or replaces those of its secrets that are given."""

    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"paused": True}]})

    paused: bool | None = Field(None, description="Scheduled runs leave out a paused source.")
    url: WebAddress | None = None
    authorization: HeaderValue | None = None
    credentials: KeyFile | None = None
    key_id: Identifier | None = None
    private_key: str | None = Field(None, max_length=8000)
    api_key: HeaderValue | None = None


class SourceView(BaseModel):
    id: str
    dataset_id: str
    kind: str = Field(examples=["trustpilot"])
    name: str = Field(description="What the `source` filter calls its reviews.", examples=["Trustpilot"])
    target: str = Field(description="What it reads: a host, account, app or domain.", examples=["example.com"])
    paused: bool
    status: Literal["working", "failing", "pulling", "needs_input", "new"]
    error: str | None = Field(description="Why it is bringing no reviews. It stays until a pull succeeds.")
    pulled_at: datetime | None = Field(description="When a pull last succeeded.")
    job: str | None = Field(description="The latest pull.")
    added: int = Field(description="By the latest pull, as is `updated`.")
    updated: int
    gaps: list[Gap] = Field(description="Newest first.")
    created_at: datetime

    @classmethod
    def of(cls, row: Source) -> Self:
        error = (row.job and row.job.error) or row.error
        resting = "failing" if error else "working" if row.pulled_at else "new"
        busy = {"queued": "pulling", "running": "pulling", "needs_input": "needs_input"}
        status = busy.get(row.job.status, resting) if row.job else resting
        gaps = sorted(map(Gap.model_validate, row.gaps.values()), key=lambda gap: gap.noted_at, reverse=True)
        error = NEEDS_ANSWER if status == "needs_input" else error
        values = {"status": status, "error": error, "job": row.job_id, "gaps": gaps}
        return cls.model_validate({name: getattr(row, name, None) for name in cls.model_fields} | values)


def create_source(session: Session, dataset_id: str, connection: AnyConnection) -> Source:
    taken = {row.name for row in list_sources(session, dataset_id)}
    usual = connection.default_name()
    free = (name for number in itertools.count(1) if (name := usual + f" {number}" * (number > 1)) not in taken)
    name = tidy_name(connection.name or "") or next(free)
    if name in taken:
        raise ConflictError(f"The dataset already has a source named {name!r}. Choose another name.")
    row = Source(dataset_id=dataset_id, kind=connection.kind, name=name)
    _connect(row, connection)
    session.add(row)
    session.flush()
    return row


def change_source(session: Session, source_id: str, change: SourceChange) -> Source:
    row = get_source(session, source_id)
    if change.paused is not None:
        row.paused = change.paused
    if given := change.model_dump(exclude={"paused"}, exclude_none=True):
        old = connection_of(row)
        if foreign := given.keys() - type(old).model_fields.keys():
            raise InputError(f"A source of the kind {row.kind} has no {min(foreign)}. Leave it out.")
        if isinstance(old, FileAtUrl) and change.url:
            row.position = {}
            if not same_site(httpx.URL(old.url), httpx.URL(change.url)):
                given.setdefault("authorization", None)  # A stored secret goes only where it was meant to.
        _connect(row, old.model_copy(update=given))
    return row


def _connect(row: Source, connection: AnyConnection) -> None:
    connection.check()
    row.target, row.settings = connection.target(), encrypt(connection.model_dump_json(exclude_none=True))


def connection_of(row: Source) -> AnyConnection:
    return NewSource.model_validate_json(decrypt(row.settings)).root


def get_source(session: Session, source_id: str) -> Source:
    return find(session, Source, source_id, "source")


def list_sources(session: Session, dataset_id: str, page: Page | None = None) -> list[Source]:
    query = select(Source).where(Source.dataset_id == get_dataset(session, dataset_id).id)
    return page_of(session, query.options(joinedload(Source.job)), page, Source.created_at, Source.id)


def failing_sources(session: Session, dataset_id: str) -> list[SourceView]:
    """Those that should be bringing reviews and are not."""
    views = map(SourceView.of, list_sources(session, dataset_id))
    return [view for view in views if view.error and not view.paused]
