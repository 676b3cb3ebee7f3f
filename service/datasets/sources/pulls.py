"""The job that pulls one source. What it has read and how far it has read are always committed together."""

import contextlib
import threading
from datetime import datetime, timedelta
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from ....engine.core.errors import WhystarsError
from ....engine.core.formats import counted, duration
from ....engine.core.scratch import Scratch
from ....engine.reading.choices import NONE, Choices
from ...jobs import jobs
from ...jobs.attempts import Attempt
from ...kit import blobs
from ...kit.database import locked, transaction
from ...kit.errors import ConflictError
from ...kit.network import guarded_client
from ...tables.base import new_id, now
from ...tables.jobs import OPEN, Job
from ...tables.reviews import Upload
from ...tables.sources import Source
from .. import import_jobs, skipped_rows, uploads
from ..import_jobs import ImportJob
from .base import ReviewService
from .fetching import Fetcher, OutageError, SourceError, ThrottledError
from .kinds import FORGETFUL
from .sources import NEEDS_ANSWER, connection_of, get_source, list_sources
from .url import FileAtUrl, FileVersion
from .walking import Gap, Position, Turn

RETRY_SECONDS = (2, 10, 30)
MOST_WAITS = 70
"""For a rate limit, with no page read in between. At a minute each, they outlast a limit by the hour."""
LONGEST_REST = timedelta(1)
"""Between two pulls from a service that forgets its reviews."""
FIVE_STARS = Choices(scale=(1, 5))

_importing = threading.Lock()
"""Pulls wait on the network side by side. They import one at a time, which bounds a worker's memory."""


class PullJob(jobs.JobArguments):
    kind = skipped_rows.PULL
    queue = "imports"

    source: str
    asked_at: datetime
    upload: str
    """The id that a file's upload will have. With it, these arguments also serve as an `ImportJob`'s."""
    version: FileVersion | None = None
    """Of the file in that upload."""
    failures: int = 0
    waits: int = 0


class NewPull(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"everything": False}]})

    everything: bool = Field(False, description="Read it all again, as after an undo. No review is added twice.")


class _NothingNewError(Exception):
    """Rolls back a batch that changed nothing, so that it leaves no upload and no new revision."""


def start_pull(session: Session, source_id: str, *, everything: bool = False) -> Job:
    """A source has one pull at a time, so this may return one that is under way."""
    row = get_source(session, source_id)
    if row.job_id:  # The file may have been put right since it raised its question.
        jobs.end(session, row.job_id, "failed", Job.status == "needs_input", on_end=_ended, error=NEEDS_ANSWER)
    row = locked(session, get_source, source_id)
    if row.job and row.job.status in OPEN:
        if everything:
            raise ConflictError("This source is being pulled. Wait for that pull to end, or cancel it.")
        return row.job
    if everything:
        # A feed keeps the time of its last walk, by which a gap is known.
        kept = {key: one | {"read_whole_at": None, "walk": None} for key, one in row.position.get("feeds", {}).items()}
        row.position = {"feeds": kept}
    arguments = PullJob(source=row.id, asked_at=now(), upload=new_id())
    row.job, row.added, row.updated = jobs.enqueue(session, arguments, dataset_id=row.dataset_id), 0, 0
    return row.job


def pull_all(session: Session, dataset_id: str) -> list[Job]:
    return [start_pull(session, row.id) for row in list_sources(session, dataset_id) if not row.paused]


def pull_before_forgotten() -> None:
    """A monthly schedule alone would lose most of a forgetful service's reviews. A source's first pull starts this."""
    last_tried = func.coalesce(Job.created_at, Source.pulled_at)
    due = select(Source.id).outerjoin(Source.job).where(Source.kind.in_(FORGETFUL), ~Source.paused)
    with transaction() as session:
        source_ids = session.scalars(due.where(last_tried < now() - LONGEST_REST)).all()
    for source_id in source_ids:
        with transaction() as session:
            start_pull(session, source_id)


def delete_source(session: Session, source_id: str) -> None:
    """Its reviews stay."""
    row = get_source(session, source_id)
    if row.job_id:
        jobs.end(session, row.job_id, "cancelled", on_end=_ended)
    session.delete(row)


def _ended(session: Session, job: Job) -> None:
    pull_ended(session, job, PullJob.of(job))


def pull_ended(session: Session, job: Job, arguments: PullJob) -> None:
    if upload := session.get(Upload, arguments.upload):
        import_jobs.import_ended(session, job, ImportJob.of(job))
    if (row := session.get(Source, arguments.source)) is None or job.status == "cancelled":
        return
    row.error = job.error
    if job.status == "succeeded":
        row.pulled_at = now()
        if upload and arguments.version:
            row.position = {"version": arguments.version.model_dump(), "answers": upload.answers}
            _count(row, upload)


def _count(row: Source, upload: Upload) -> None:
    report = upload.report or {}
    row.added, row.updated = row.added + report["added"], row.updated + report["updated"]


def run_pull(attempt: Attempt, arguments: PullJob) -> None:
    with transaction() as session:
        row = get_source(session, arguments.source)
    connection = connection_of(row)
    with guarded_client() as client:
        fetcher = Fetcher(client, lambda: attempt.progress(0, f"Pulling from {row.name}"))
        if isinstance(connection, FileAtUrl):
            _pull_file(attempt, arguments, row, connection, fetcher)
        else:
            _pull_feeds(attempt, arguments, row, connection, fetcher)


def _pull_file(attempt: Attempt, arguments: PullJob, row: Source, connection: FileAtUrl, fetcher: Fetcher) -> None:
    """The file becomes an upload of this job's own, so it is imported, asked about and undone like any other."""
    if arguments.version is None:
        known = FileVersion.model_validate(row.position.get("version", {}))
        with Scratch() as scratch:
            file = scratch.new_file()
            try:
                version = connection.download(fetcher, file, known)
            except (OutageError, ThrottledError) as error:
                _try_later(attempt, arguments, error)
                return
            if version.sha256 == known.sha256:
                return
            file.seek(0)
            staged = blobs.stage(row.dataset_id, file)
        answers = (connection.columns or Choices()).model_dump(exclude_none=True) | row.position.get("answers", {})
        if known.sha256 and answers.get("as_of", NONE) != NONE:  # The day that was given was an earlier export's.
            answers["as_of"] = str(now().date())
        with attempt.transaction() as session:
            blobs.publish(session, staged, import_jobs.file_blob(arguments.upload))
            names = {"filename": _upload_name(row), "source": row.name}
            session.add(
                Upload(id=arguments.upload, dataset_id=row.dataset_id, job_id=attempt.job_id, answers=answers, **names)
            )
            downloaded = arguments.model_copy(update={"version": version})
            jobs.change(session, attempt.job_id, arguments=downloaded.model_dump(mode="json"))
    with _importing:
        import_jobs.run_import(attempt, ImportJob(upload=arguments.upload))


def _pull_feeds(attempt: Attempt, arguments: PullJob, row: Source, service: ReviewService, fetcher: Fetcher) -> None:
    positions = {key: Position.model_validate(one) for key, one in row.position.get("feeds", {}).items()}
    turn = Turn(service, arguments.asked_at, positions, {key: Gap.model_validate(one) for key, one in row.gaps.items()})
    try:
        is_done, trouble = turn.run(fetcher), None
    except WhystarsError as error:
        is_done, trouble = False, error
    _store(attempt, row.id, turn)
    if turn.pages:
        arguments = arguments.model_copy(update={"failures": 0, "waits": 0})
    if isinstance(trouble, OutageError | ThrottledError):
        _try_later(attempt, arguments, trouble)
    elif trouble:
        raise trouble
    elif not is_done:
        with attempt.transaction() as session:
            attempt.retry_in(session, 0, arguments)
    elif turn.refusals:
        name, reason = next(iter(turn.refusals.items()))
        raise SourceError(
            f"{counted(len(turn.refusals), 'location')} could not be read, starting with {name}. {reason}"
        )


def _store(attempt: Attempt, source_id: str, turn: Turn) -> None:
    def move_on(session: Session) -> Source:
        row = get_source(session, source_id)
        row.position, row.gaps = {"feeds": _as_json(turn.positions)}, _as_json(turn.gaps)
        return row

    if turn.reviews:
        with contextlib.suppress(_NothingNewError), _importing, attempt.transaction() as session:
            row = get_source(session, source_id)
            reviews = list(turn.reviews.values())
            upload = uploads.add_reviews(session, row.dataset_id, reviews, FIVE_STARS, "id", source=row.name)
            if not (upload.report and (upload.report["added"] or upload.report["updated"])):
                raise _NothingNewError
            upload.filename = _upload_name(row)
            _count(move_on(session), upload)
            return
    with attempt.transaction() as session:
        move_on(session)


def _upload_name(row: Source) -> str:
    return f"Pull from {row.name}"


def _as_json(models: dict[str, Any]) -> dict[str, Any]:
    return {key: one.model_dump(mode="json") for key, one in models.items()}


def _try_later(attempt: Attempt, arguments: PullJob, trouble: OutageError | ThrottledError) -> None:
    """Wait in the queue, where a pull holds up nothing else. Raise once it has had all its tries."""
    if isinstance(trouble, ThrottledError) and arguments.waits < MOST_WAITS:
        seconds, counts = trouble.seconds, {"waits": arguments.waits + 1}
    elif isinstance(trouble, OutageError) and arguments.failures < len(RETRY_SECONDS):
        seconds, counts = RETRY_SECONDS[arguments.failures], {"failures": arguments.failures + 1}
    else:
        tries = arguments.failures + arguments.waits + 1
        raise SourceError(f"{trouble} It was tried {tries} times. The next pull goes on from here.") from trouble
    with attempt.transaction() as session:
        attempt.retry_in(session, seconds, arguments.model_copy(update=counts))
        jobs.change(session, attempt.job_id, stage=f"{trouble} Trying again after {duration(seconds)}.")
