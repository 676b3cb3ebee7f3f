"""Bring a reader's batches into a dataset: store what is new or changed, then publish it all at once."""

import itertools
from collections.abc import Callable, Iterator

import polars as pl
from sqlalchemy import select
from sqlalchemy.orm import Session

from ...engine.core.errors import InputError, LimitError
from ...engine.core.scratch import Scratch
from ...engine.reading.choices import Choices, show_scale
from ...engine.reading.identity import AS_WRITTEN, DISTINCTIVE, GENERATED_ID
from ...engine.reading.limits import MAX_COLUMNS, MAX_REVIEWS
from ...engine.reading.names import compact
from ...engine.reading.reader import Reader
from ...engine.reading.report import without_examples
from ...engine.reading.table import EXTRA, SUBRATING, has_synthetic
from ..kit.database import find
from ..tables.datasets import Dataset
from ..tables.reviews import Upload
from . import deletions, skipped_rows
from .export_columns import REPORT_KEY, ExportColumns
from .matching import match_rows, outline
from .reviews import MAX_BATCH, insert_versions, measure_reviews, nested_as_json, scale_of, to_versions
from .shared_ids import SharedIds
from .unchanged import save_unchanged

_FLAGS = {"has_id": pl.col("has_id"), "came_without_text": pl.col(AS_WRITTEN) == "", "is_distinctive": DISTINCTIVE}


def usual_choices(dataset: Dataset) -> Choices:
    return Choices.model_validate({**(dataset.answers or {}), "scale": scale_of(dataset)})


class Import:
    """One try at an upload. The steps are `match`, `store` for each of the `batches`, and `publish`."""

    def __init__(self, session: Session, dataset: Dataset, upload: Upload, reader: Reader) -> None:
        self.upload, self.reader = upload, reader
        self.counts = {"added": 0, "updated": 0, "unchanged": 0, "deleted": 0}
        self.shared_ids = SharedIds(reader.report.rows)
        self._export = ExportColumns(session, dataset)
        self._revision, self._reviews_before = dataset.revision, dataset.reviews
        self._deleted = deletions.load_hashes(session, dataset.id)
        self._parts = self._read()
        self._fields: list[str] = []
        self._synthetic = False
        earlier = session.scalars(select(Upload.fields).where(Upload.dataset_id == dataset.id, ~Upload.undone))
        self._spellings = {compact(name): name for names in earlier for name in names or []}
        self._check_scale(dataset)

    def _check_scale(self, dataset: Dataset) -> None:
        mine, theirs = self.reader.report.scale, scale_of(dataset)
        if mine and theirs and mine != theirs:
            raise InputError(
                f"This dataset's ratings are on the scale {show_scale(theirs)}, and these are on {show_scale(mine)}. "
                "Convert the ratings, or add them to a new dataset."
            )

    def _read(self) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        """The reader's batches. A column takes the dataset's spelling of its name."""
        for table, skipped in self.reader.batches(fingerprinted=True):
            own = [name for name in table.columns if name.startswith((SUBRATING, EXTRA))]
            distinct = len({compact(name) for name in own}) == len(own)
            self._fields = [self._spellings.get(compact(name), name) for name in own] if distinct else own
            if len({*self._spellings.values(), *self._fields}) > MAX_COLUMNS:
                raise LimitError(f"The dataset would have more than the limit of {MAX_COLUMNS} columns. Send fewer.")
            table = table.rename(dict(zip(own, self._fields, strict=True)))
            self._synthetic |= has_synthetic(table)
            yield table.with_columns(alias=pl.lit(None, pl.String), is_deleted=False), skipped

    def needs_matching(self, known: pl.DataFrame) -> bool:
        """False if the rows' ids alone say which reviews they are. `known` is the dataset's `current_versions`."""
        if not self._deleted.is_empty():
            return True
        return not known.is_empty() and (known["id"].str.contains(GENERATED_ID).any() or not self.reader.has_every_id())

    def match(
        self, session: Session, dataset: Dataset, scratch: Scratch, on_batch: Callable[[], None] = lambda: None
    ) -> None:
        """Find which review each row is. That takes the whole upload, so a large one waits on disk meanwhile."""
        is_large = self.reader.report.rows > MAX_BATCH
        waiting, outlines = [], []
        for part in self._parts:
            on_batch()
            outlines.append(outline(part[0]))
            extra = nested_as_json(part[0], "extra")
            self._export.observe(session, part[0].select("fingerprint", extra, is_distinctive=DISTINCTIVE))
            waiting.append([scratch.store(frame).load if is_large else frame.clone for frame in part])
        ignored = self._export.no_part_of_identity(self._fields)
        matches = match_rows(session, dataset, pl.concat(outlines), self._fields, ignored, self._deleted)
        starts = itertools.accumulate((part.height for part in outlines), initial=0)
        self._parts = (
            (load_table().with_columns(matches.slice(start, part.height)), load_skipped())
            for (load_table, load_skipped), part, start in zip(waiting, outlines, starts, strict=False)
        )

    def batches(self) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        """Rows to store, with the `_FLAGS` that say how each came, and skipped rows."""
        for table, skipped in self._parts:
            kept = table.filter(~pl.col("is_deleted"))
            self.counts["deleted"] += table.height - kept.height
            versions = to_versions(kept, self._fields).hstack(kept.select(**_FLAGS))
            yield versions, skipped_rows.without_deleted(skipped, self._deleted["hash"])

    def store(self, session: Session, versions: pl.DataFrame, skipped: pl.DataFrame, known: pl.DataFrame) -> None:
        """`known` is the dataset's `current_versions`, sorted by id."""
        at = known["id"].search_sorted(versions["id"])
        found = known[at.clip(0, known.height - 1)] if known.height else known.clear(versions.height)
        exists = (found["id"] == versions["id"]).fill_null(False)
        versions = versions.with_columns(pl.col("alias").fill_null(found["alias"].set(~exists, None)))
        same = self._is_same(session, versions, found, exists & found["alias"].eq_missing(versions["alias"]))
        for kind, rows in (("added", ~exists), ("updated", exists & ~same), ("unchanged", same)):
            self.counts[kind] += int(rows.sum())
        if self._reviews_before + self.counts["added"] > MAX_REVIEWS:
            raise LimitError(f"The dataset would have more than the limit of {MAX_REVIEWS:,} reviews. Start another.")
        by_id = exists & versions["has_id"]
        self.shared_ids.compare(session, int(by_id.sum()), versions.with_columns(found["key"]).filter(by_id & ~same))
        insert_versions(session, self.upload, versions.filter(~same).drop(*_FLAGS))
        skipped_rows.save(session, self.upload, skipped)
        if same.any():
            save_unchanged(session, self.upload, self.counts["unchanged"], found["key"].filter(same))

    def _is_same(self, session: Session, versions: pl.DataFrame, found: pl.DataFrame, exists: pl.Series) -> pl.Series:
        """For each row that `exists`, whether it leaves the stored version in `found` as it is."""
        same = exists & found["digest"].eq_missing(versions["digest"])
        # An export of ratings alone must not wipe out the texts.
        lacks_only_text = versions["came_without_text"] & found["rating"].eq_missing(versions["rating"])
        same |= exists & lacks_only_text & (found["characters"] > 0).fill_null(False)
        self._export.observe(session, versions)
        changed = versions.with_columns(found["key"], stored_digest=found["digest"]).filter(exists & ~same)
        keys = self._export.unchanged_otherwise(session, changed, self._fields)
        return same | (exists & found["key"].is_in(keys).fill_null(False))

    def is_overtaken(self, dataset: Dataset) -> bool:
        return dataset.revision != self._revision

    def publish(self, session: Session, dataset: Dataset) -> None:
        """Make the stored versions visible. The caller must have locked `dataset`."""
        self._check_scale(dataset)
        overtaken, report = self.is_overtaken(dataset), self.reader.report
        upload = find(session, Upload, self.upload.id, "upload")
        upload.revision = dataset.revision = dataset.revision + 1
        summary = report.model_dump(mode="json") | self.counts
        summary |= {"notes": report.notes + self._export.notes(), REPORT_KEY: self._export.changing}
        upload.report = summary if self._deleted.is_empty() else without_examples(summary)
        upload.fields = self._fields
        dataset.reviews = (
            measure_reviews(session, dataset.id)[0] if overtaken else self._reviews_before + self.counts["added"]
        )
        dataset.synthetic |= self._synthetic
        if report.scale:
            dataset.scale_low, dataset.scale_high = report.scale
        dataset.answers = (dataset.answers or {}) | (upload.answers or {})
        session.flush()
