"""A fit's parts as blobs. The large ones are named after their content, and stored once for all of a dataset's fits.

Each fit has a list of the shared blobs that it uses, and a shared blob is deleted with the last list that names it.
Lists and shared blobs change only under the dataset's lock.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from io import BufferedIOBase
from typing import IO, cast

from sqlalchemy import select
from sqlalchemy.orm import Session

from ...engine.core.arrays import Writer, written
from ...engine.core.scratch import scratch_file, written_to_scratch
from ...engine.result import storage
from ..datasets.datasets import lock_dataset
from ..kit import blobs
from ..kit.database import transaction
from ..kit.errors import NotFoundError
from ..tables.fits import FitRow

LIST = "shared.json"
"""By part, the SHA-256 of its content. The fits of earlier releases have no list, and share nothing."""


def _own_prefix(fit_id: str) -> str:
    return f"fits/{fit_id}/parts/"


def _shared_prefix(dataset_id: str) -> str:
    return f"fits/shared/{dataset_id}/"


def _shared_digests(session: Session, dataset_id: str) -> set[str]:
    prefix = _shared_prefix(dataset_id)
    return {name.removeprefix(prefix) for name in blobs.names(session, prefix)}


def _listed(session: Session, fit_id: str) -> dict[str, str]:
    return dict(json.loads(blobs.load(session, _own_prefix(fit_id) + LIST) or "{}"))


@dataclass(frozen=True)
class StagedParts:
    writers: Mapping[str, Writer]
    digests: dict[str, str] = field(default_factory=dict)
    """By part, for those that are shared."""
    own: dict[str, str] = field(default_factory=dict)
    """By part, the staged blob."""
    new: dict[str, str] = field(default_factory=dict)
    """By digest, the staged blob of each shared part that no fit had yet."""


def stage(dataset_id: str, writers: Mapping[str, Writer]) -> StagedParts:
    """Store the parts where nobody sees them until `publish`. This is slow, so it runs outside any transaction."""
    with transaction() as session:
        present = _shared_digests(session, dataset_id)
    staged = StagedParts(writers)
    for name, write in writers.items():
        with written_to_scratch(write) as file:
            if not storage.can_be_shared(name):
                staged.own[name] = blobs.stage(dataset_id, file)
                continue
            digest = staged.digests[name] = _digest(file)
            if digest not in present and digest not in staged.new:
                staged.new[digest] = blobs.stage(dataset_id, file)
    return staged


def _digest(file: IO[bytes]) -> str:
    """The file is left at its start."""
    digest = hashlib.file_digest(cast(BufferedIOBase, file), "sha256")
    file.seek(0)
    return digest.hexdigest()


def publish(session: Session, row: FitRow, staged: StagedParts) -> None:
    """Make these the fit's parts, in place of any that it had."""
    lock_dataset(session, row.dataset_id)
    own, shared = _own_prefix(row.id), _shared_prefix(row.dataset_id)
    blobs.remove(session, own)
    present, names = _shared_digests(session, row.dataset_id), {blob: own + name for name, blob in staged.own.items()}
    for digest, name in {digest: name for name, digest in staged.digests.items()}.items():
        blob = staged.new.get(digest)
        if blob and digest in present:  # Another fit has stored it meanwhile.
            blobs.discard(session, blob)
        elif blob:
            names[blob] = shared + digest
        elif digest not in present:  # The last fit that had it has gone meanwhile.
            blobs.save(session, row.dataset_id, shared + digest, written(staged.writers[name]))
    blobs.publish_all(session, names)
    blobs.save(session, row.dataset_id, own + LIST, json.dumps(staged.digests).encode())
    remove_unused(session, row.dataset_id)


def remove_unused(session: Session, dataset_id: str) -> None:
    """Delete the shared blobs that no fit lists. The dataset must be locked."""
    unused = _shared_digests(session, dataset_id)
    for fit_id in session.scalars(select(FitRow.id).where(FitRow.dataset_id == dataset_id)).all():
        unused.difference_update(_listed(session, fit_id).values())
    blobs.remove_named(session, [_shared_prefix(dataset_id) + digest for digest in unused])


class StoredParts(storage.Parts):
    """Each is fetched when it is asked for, and may have been deleted or replaced by then."""

    def __init__(self, session: Session, row: FitRow) -> None:
        self._session, self._row = session, row

    @cached_property
    def _digests(self) -> dict[str, str]:
        return _listed(self._session, self._row.id)

    def __getitem__(self, name: str) -> IO[bytes]:
        digest = storage.can_be_shared(name) and self._digests.get(name)
        blob = _shared_prefix(self._row.dataset_id) + digest if digest else _own_prefix(self._row.id) + name
        if not blobs.copy_to(self._session, blob, file := scratch_file()):
            raise NotFoundError("This fit has just been deleted. Choose another.")
        file.seek(0)
        return file

    def __iter__(self) -> Iterator[str]:
        own = _own_prefix(self._row.id)
        return iter([*(name.removeprefix(own) for name in blobs.names(self._session, own)), *self._digests])

    def __len__(self) -> int:
        return sum(1 for _ in self)
