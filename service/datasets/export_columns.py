"""Columns that describe the export and not the review, such as `exported_at`.

They change for every review each night. If that counted as a change, every night would store all the texts again.
"""

import json
import re
from collections import Counter
from collections.abc import Sequence

import polars as pl
from sqlalchemy import select
from sqlalchemy.orm import Session

from ...engine.reading import names
from ...engine.reading.identity import hash_rows
from ...engine.reading.precision import without_estimates
from ...engine.reading.table import EXTRA, REVIEW_SCHEMA
from ..tables.datasets import Dataset
from ..tables.reviews import Review, Upload
from .reviews import published, read_frame, unnested

REPORT_KEY = "changing_columns"
SAMPLED_ROWS, ENOUGH_COMPARED = 200, 500
UPDATES_ALLOWED = 2
"""A column of any other name is the export's once this many earlier uploads have changed it for most reviews."""

_EXPORTING = frozenset(
    """export exported scrape scraped scraping crawl crawled fetch fetched retrieved extract extracted extraction
    download downloaded pulled sync synced snapshot ingested ingestion imported loaded etl run""".split()  # noqa: SIM905
)
_WHEN = frozenset({"at", "on", "date", "time", "datetime", "timestamp", "ts", "utc", "id"})


def is_named_for_the_export(column: str) -> bool:
    words = names.words(column)
    return bool(words & _EXPORTING and words & _WHEN) and words <= _EXPORTING | _WHEN | {"last", "data"}


class ExportColumns:
    """Learns which of an upload's columns these are, from its rows that are stored already. Names lack `extra:`."""

    def __init__(self, session: Session, dataset: Dataset) -> None:
        earlier = select(Upload.report[REPORT_KEY]).where(Upload.dataset_id == dataset.id, ~Upload.undone)
        self._changed_before = Counter(name for found in session.scalars(earlier) for name in found or ())
        self._dataset_id, self._is_first = dataset.id, not dataset.reviews
        self._compared = 0
        self._differing: Counter[str] = Counter()
        self._worded: set[str] = set()
        self.passed_over: set[str] = set()
        """Those whose new values were not stored for some review."""

    def observe(self, session: Session, rows: pl.DataFrame) -> None:
        """Compare some of these rows with the stored reviews. They have `fingerprint`, `extra` and `is_distinctive`."""
        if self._is_first or self._compared >= ENOUGH_COMPARED:
            return
        rows = rows.filter("is_distinctive", pl.col("extra").is_not_null(), pl.col("fingerprint").is_unique())
        new = dict(rows.select("fingerprint", "extra").gather_every(rows.height // SAMPLED_ROWS + 1).rows())
        query = select(Review.fingerprint, Review.extra).order_by(Upload.revision)
        among = Review.dataset_id == self._dataset_id, Review.fingerprint.in_(new)
        stored = read_frame(session, query.where(*published(self._dataset_id, None), *among))
        for fingerprint, extra in dict(stored.rows()).items():
            before = json.loads(extra or "{}")
            self._compared += 1
            for name, cell in json.loads(new[fingerprint]).items():
                if cell and before.get(name) not in (None, cell):
                    self._differing[name] += 1
                    self._worded.update(() if re.search(r"\d", cell) else [name])

    @property
    def changing(self) -> list[str]:
        """The columns in which most of the stored reviews have a new value."""
        return [name for name, count in self._differing.items() if 2 * count >= self._compared]

    def no_part_of_identity(self, fields: Sequence[str]) -> set[str]:
        """Those of the upload's `fields` that cannot tell two short anonymous reviews apart."""
        return {*filter(is_named_for_the_export, _extras(fields)), *self.changing}

    def unchanged_otherwise(self, session: Session, changed: pl.DataFrame, fields: Sequence[str]) -> list[int]:
        """The keys of the stored versions that differ from these new ones only in the export's columns.

        Each row of `changed` has its stored version's `key` and `stored_digest`.
        """
        habitual = {name for name in self.changing if self._changed_before[name] >= UPDATES_ALLOWED} - self._worded
        columns = [name for name in _extras(fields) if name in habitual or is_named_for_the_export(name)]
        if not columns or changed.is_empty():
            return []
        stored = read_frame(session, select(Review.key, Review.extra).where(Review.key.in_(changed["key"].to_list())))
        stored = changed.select("key").join(stored, on="key", how="left", maintain_order="left")
        as_before = changed.select(*REVIEW_SCHEMA, *unnested(changed, fields))
        as_before = as_before.with_columns(unnested(stored, [EXTRA + name for name in columns]))
        same = changed.filter(hash_rows(without_estimates(as_before), as_before.columns) == changed["stored_digest"])
        self.passed_over.update(columns if same.height else ())
        return same["key"].to_list()

    def notes(self) -> list[str]:
        return [
            f"{name!r} changes with every export, so a review that changed in nothing else keeps its earlier value."
            for name in sorted(self.passed_over)
        ]


def _extras(fields: Sequence[str]) -> list[str]:
    return [name.removeprefix(EXTRA) for name in fields if name.startswith(EXTRA)]
