"""A plain model of a dataset: what its uploads, undos and deletions should leave, by the rules of docs/files.md.

It knows who wrote each row, so it needs none of the service's matching.
"""

import datetime
from collections import Counter
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Row:
    """One version of a review. `person` is the review's id in those uploads that give ids."""

    person: str
    text: str
    rating: int
    date: datetime.date | None = None
    item: str | None = None
    author: str | None = None
    state: str | None = None
    service: int | None = None
    trip: str | None = None

    @property
    def content(self):
        return replace(self, service=None, trip=None)


@dataclass(eq=False)
class Version:
    row: Row
    has_id: bool
    uploads: set = field(default_factory=set)
    """The uploads that stored or repeated it, and are not undone."""


class Ledger:
    def __init__(self):
        self.versions = []
        self.deleted = {}
        """The versions that each deleted person had, until the deletion is lifted."""
        self.revisions = [[]]
        """The current versions after each change."""

    def current(self):
        return {version.row.person: version for version in self.versions}

    def rows(self, revision=-1):
        """The reviews as they were at a revision, less those that have been removed since."""
        return [version.row for version in self.revisions[revision] if version in self.versions]

    def can_recognise(self, row, with_id):
        """False if the row is a known review's, but has neither an id nor a content that the dataset knows."""
        known = self.deleted.get(row.person) or [one for one in self.versions if one.row.person == row.person]
        return not known or any((with_id and one.has_id) or one.row.content == row.content for one in known)

    def upload(self, upload_id, rows, with_ids):
        """Returns what the import report should count."""
        counts, current = Counter(), self.current()
        for row in rows:
            if row.person in self.deleted:
                counts["deleted"] += 1
                continue
            old = current.get(row.person)
            version = Version(row, with_ids or bool(old and old.has_id))
            if old and (old.row, old.has_id) == (version.row, version.has_id):
                counts["unchanged"] += 1
                version = old
            else:
                counts["updated" if old else "added"] += 1
                self.versions.append(version)
            version.uploads.add(upload_id)
        self._keep(self.versions)
        return counts

    def undo(self, upload_id):
        for version in self.versions:
            version.uploads.discard(upload_id)
        self._keep(version for version in self.versions if version.uploads)

    def delete(self, person):
        self.deleted[person] = [version for version in self.versions if version.row.person == person]
        self._keep(version for version in self.versions if version.row.person != person)

    def _keep(self, versions):
        self.versions = list(versions)
        self.revisions.append(list(self.current().values()))
