"""A dataset's reviews, stored as versions that never change, so that a fit's offsets into them stay valid."""

import datetime
import heapq
from collections.abc import Sequence
from itertools import chain
from typing import Annotated, Any, Self

import numpy as np
import polars as pl
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, StrictFloat, model_validator
from sqlalchemy import ColumnElement, delete, func, select
from sqlalchemy.orm import Session

from ...engine.core.mapped import in_one_chunk, joined_table, mapped_filter, mapped_rows, mapped_table
from ...engine.reading.countries import country_column, find_countries, with_countries
from ...engine.reading.identity import hash_rows
from ...engine.reading.limits import MAX_COLUMNS
from ...engine.reading.precision import DatePrecision, precisions, without_estimates
from ...engine.reading.table import COUNTRY, EXTRA, REVIEW_SCHEMA, SOURCE, SUBRATING, Reviews
from ..kit import bulk, disk
from ..kit.database import is_embedded
from ..kit.errors import NotFoundError
from ..tables.datasets import Dataset
from ..tables.reviews import Review, Upload, Withdrawal, source_name
from . import deletions, skipped_rows
from .datasets import get_dataset, lock_dataset
from .removals import note_removal
from .unchanged import unchanged_keys

MAX_BATCH = 10_000
ROWS_AT_ONCE = 20_000

_NESTED = {"subratings": (SUBRATING, pl.Float64()), "extra": (EXTRA, pl.String())}
_TYPES = {**REVIEW_SCHEMA, "subratings": pl.String(), "extra": pl.String(), "upload_id": pl.String()}
_STORED = [getattr(Review, name) for name in _TYPES if name != "id"]
_QUERY_TYPES = {**_TYPES, "alias": pl.String()}

Label = Annotated[str, Field(max_length=500)]


class ReviewIn(BaseModel):
    """It needs a `text`, or else a `rating`."""

    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        json_schema_extra={"examples": [{"id": "17", "text": "Kind staff, but a noisy room.", "rating": 3}]},
    )

    id: Label | int | None = None
    text: str | None = None
    rating: StrictFloat | Label | None = None
    date: Label | int | None = None
    item: Label | int | None = None
    author: Label | int | None = None
    state: Label | None = None
    country: Label | None = Field(None, description="A name or a code. It is also kept as written, in `extra`.")
    subratings: Annotated[dict[Label, FiniteFloat | None], Field(max_length=MAX_COLUMNS)] | None = None
    extra: Annotated[dict[Label, Any], Field(max_length=MAX_COLUMNS)] | None = None

    @model_validator(mode="after")
    def _check_content(self) -> Self:
        if self.text is None and self.rating is None:
            raise ValueError("give a text or a rating")
        self.text = self.text or ""
        return self

    def row(self) -> dict[str, Any]:
        """The review as a row for the reader, without an empty `country`, `subratings` or `extra`."""
        return self.model_dump(exclude={name for name in (COUNTRY, *_NESTED) if not getattr(self, name)})


class ReviewView(BaseModel):
    id: str
    text: str
    rating: float | None
    date: datetime.date | None
    date_precision: DatePrecision = "day"
    item: str | None
    author: str | None
    state: str | None
    country: str | None
    source: str = Field(description="The file or the feed that first brought the review.")
    subratings: dict[str, float]
    extra: dict[str, str]


def scale_of(dataset: Dataset) -> tuple[float, float] | None:
    return None if dataset.scale_low is None or dataset.scale_high is None else (dataset.scale_low, dataset.scale_high)


def published(dataset_id: str, as_of: int | None) -> list[ColumnElement[bool]]:
    """Conditions for the versions that imports had finished storing by a revision, or by now."""
    seen = Upload.revision.is_not(None) if as_of is None else Upload.revision <= as_of
    return [Upload.dataset_id == dataset_id, Review.upload_id == Upload.id, seen]


def read_frame(session: Session, query: bulk.Query, *, many: bool = False) -> pl.DataFrame:
    """`many` is for a query that may give a whole dataset."""
    schema = {name: _QUERY_TYPES.get(name, pl.Int64()) for name in query.selected_columns.keys()}  # noqa: SIM118
    blocks = (bulk.copied_blocks if many else bulk.fetched_blocks)(session, query, schema)
    return joined_table(chain([pl.DataFrame(schema=schema)], blocks))


def _versions(
    session: Session, columns: Sequence[Any], *conditions: ColumnElement[bool], many: bool = False
) -> pl.DataFrame:
    """Oldest first."""
    query = select(Review.id, Review.key, Upload.revision, *columns).where(*conditions)
    versions = read_frame(session, query, many=many)
    return mapped_rows(versions, versions.select(pl.arg_sort_by("revision", "key")).to_series())


def _all_versions(session: Session, dataset_id: str, as_of: int | None) -> pl.DataFrame:
    """A session fetches each version once, though a re-fit or a report asks for the dataset at two revisions."""
    state = session.execute(select(Dataset.revision, Dataset.deletions).where(Dataset.id == dataset_id)).first()
    revision, removals = state or (0, 0)
    revision, key = revision if as_of is None else min(revision, as_of), (dataset_id, removals)
    held_key, held_revision, versions = session.info.pop("versions", (None, None, None))
    if held_key != key:
        held_revision, versions = revision, _versions(session, _STORED, *published(dataset_id, revision), many=True)
    elif held_revision < revision:
        later = _versions(
            session, _STORED, *published(dataset_id, revision), Upload.revision > held_revision, many=True
        )
        held_revision, versions = revision, in_one_chunk(pl.concat([versions, later], rechunk=False))
    session.info["versions"] = key, held_revision, versions
    wanted: pl.DataFrame = versions.head((versions["revision"] <= revision).sum())
    return wanted


def _rows_that_may_repeat(ids: pl.Series) -> pl.Series:
    """Every row whose id is in another too. Sorting hashes takes a fraction of the memory of grouping by id."""
    hashes = ids.hash()
    in_order = np.sort(hashes.to_numpy())
    return hashes.is_in(pl.Series(in_order[1:][in_order[1:] == in_order[:-1]]).implode()).arg_true()


def _latest(versions: pl.DataFrame) -> pl.DataFrame:
    rows, is_latest = _rows_that_may_repeat(versions["id"]), np.ones(versions.height, bool)
    is_latest[rows.to_numpy()] = versions["id"].gather(rows).is_last_distinct().to_numpy()
    return mapped_filter(versions, is_latest)


def current_versions(
    session: Session, dataset_id: str, ids: Sequence[str] | None = None, *, as_of: int | None = None
) -> pl.DataFrame:
    """The `id`, `key`, `digest`, `alias`, `characters` and `rating` of each review, or of at most `MAX_BATCH`."""
    chosen = [] if ids is None else [Review.dataset_id == dataset_id, Review.id.in_(ids)]
    columns = Review.digest, Review.alias, Review.characters, Review.rating
    versions = _versions(session, columns, *published(dataset_id, as_of), *chosen, many=ids is None)
    return _latest(versions).drop("revision")


def _sources(session: Session, dataset_id: str, versions: pl.DataFrame) -> pl.Series:
    """For each version, the source of the first upload that held its review and has not been undone."""
    query = select(Upload.id, Upload.source, Upload.filename, Upload.undone).order_by(Upload.revision)
    uploads = session.execute(query.where(Upload.dataset_id == dataset_id, Upload.revision.is_not(None))).all()
    undone = pl.col("upload_id").is_in([one.id for one in uploads if one.undone])
    versions = versions.select("id", "key", "upload_id")
    for heir in (one.id for one in uploads if not one.undone):
        if versions.filter(undone).is_empty():
            break
        inherits = undone & pl.col("key").is_in(list(unchanged_keys(session, heir)))
        versions = versions.with_columns(upload_id=pl.when(inherits).then(pl.lit(heir)).otherwise("upload_id"))
    names = {one.id: source_name(one.source, one.filename) for one in uploads}
    rows = _rows_that_may_repeat(versions["id"])
    first = versions[rows].select(pl.col("upload_id").first().over("id")).to_series()
    # As an enumeration, a review's upload takes a byte or two, and each name is held once.
    kinds = pl.Enum(list(names))
    numbers = versions["upload_id"].cast(kinds).to_physical().scatter(rows, first.cast(kinds).to_physical())
    return pl.Series(SOURCE, list(names.values()), pl.String).gather(numbers)


def _load(session: Session, dataset_id: str, as_of: int | None, *conditions: ColumnElement[bool]) -> pl.DataFrame:
    if conditions:
        rows = _versions(session, _STORED, *published(dataset_id, as_of), *conditions)
    else:
        rows = _all_versions(session, dataset_id, as_of)
    rows = _latest(rows.with_columns(_sources(session, dataset_id, rows)))
    if as_of is not None:
        was_seen = (Withdrawal.dataset_id == dataset_id, Withdrawal.added <= as_of, Withdrawal.withdrawn > as_of)
        gone = read_frame(session, select(Withdrawal.id, Withdrawal.added).where(*was_seen))
        replaced = rows.select("id", "revision").join(gone, on="id").filter(pl.col("added") > pl.col("revision"))
        rows = mapped_filter(rows, ~rows["id"].is_in(replaced["id"].implode()))
    uploads = session.execute(
        select(Upload.id, Upload.fields).where(Upload.dataset_id == dataset_id).order_by(Upload.revision)
    )
    present = set(rows["upload_id"].unique())
    fields = dict.fromkeys(name for upload_id, names in uploads if upload_id in present for name in names or [])
    table = rows.select(*REVIEW_SCHEMA, *unnested(rows, list(fields)), SOURCE)
    return with_countries(table, _country_columns(session, dataset_id, table))


def _country_columns(session: Session, dataset_id: str, table: pl.DataFrame) -> list[str | None]:
    """Those of the table's columns that uploads read as countries, the latest upload's first."""
    query = select(Upload.report["columns"]).where(Upload.dataset_id == dataset_id, Upload.revision.is_not(None))
    read = session.scalars(query.where(~Upload.undone).order_by(Upload.revision.desc())).all()
    found = [country_column(table, name) for name in dict.fromkeys(columns.get(COUNTRY) for columns in read) if name]
    if any(COUNTRY not in columns for columns in read):  # An earlier release looked for no countries.
        found.append(find_countries(table.select(pl.selectors.starts_with(EXTRA))))
    return found


def load_reviews(session: Session, dataset_id: str, as_of: int | None = None) -> Reviews:
    """The reviews at a revision of the dataset, or now, less those deleted since. Their order is always the same."""
    dataset = get_dataset(session, dataset_id)
    table = _load(session, dataset_id, as_of)
    return Reviews(mapped_table(table), scale_of(dataset) if table["rating"].count() else None)


def measure_reviews(session: Session, dataset_id: str, as_of: int | None = None) -> tuple[int, int]:
    """How many reviews there are, and how many characters loading them would read."""
    totals = select(func.count(Review.id.distinct()), func.coalesce(func.sum(Review.characters), 0))
    count, characters = session.execute(totals.where(*published(dataset_id, as_of))).one()
    return count, int(characters)


def _views(table: pl.DataFrame) -> list[ReviewView]:
    def nested(row: dict[str, Any], prefix: str) -> dict[str, Any]:
        return {
            name.removeprefix(prefix): cell
            for name, cell in row.items()
            if name.startswith(prefix) and cell is not None
        }

    return [
        ReviewView(
            **{name: row[name] for name in (*REVIEW_SCHEMA, COUNTRY, SOURCE)},
            date_precision=precision,
            subratings=nested(row, SUBRATING),
            extra=nested(row, EXTRA),
        )
        for row, precision in zip(table.iter_rows(named=True), precisions(table), strict=True)
    ]


def get_review(session: Session, dataset_id: str, review_id: str) -> ReviewView:
    get_dataset(session, dataset_id)
    given = review_id.replace("\0", "\ufffd")
    aliased = select(Review.id).where(
        *published(dataset_id, None), Review.dataset_id == dataset_id, Review.alias == given
    )
    found = _views(_load(session, dataset_id, None, *_versions_of(dataset_id, session.scalar(aliased) or given)))
    if not found:
        raise NotFoundError(f"The dataset has no review with the id {review_id[:40]!r}. It may have been deleted.")
    return found[0]


def first_reviews(session: Session, upload: Upload, count: int = 5) -> list[ReviewView]:
    """The first reviews that an upload added or updated, as they were read, or else some that it found stored."""
    own = session.scalars(select(Review.key).where(Review.upload_id == upload.id).order_by(Review.key).limit(count))
    keys = own.all() or heapq.nsmallest(count, unchanged_keys(session, upload.id))
    return _views(_load(session, upload.dataset_id, None, Review.key.in_(keys)))


def _versions_of(dataset_id: str, review_id: str) -> list[ColumnElement[bool]]:
    return [Review.dataset_id == dataset_id, Review.id == review_id]


def delete_review(session: Session, dataset_id: str, review_id: str) -> None:
    """Delete every version. A job then erases its words from the stored results."""
    dataset = lock_dataset(session, dataset_id)
    review_id = get_review(session, dataset_id, review_id).id
    versions = session.scalars(select(Review).where(*_versions_of(dataset_id, review_id))).all()
    deletions.record(session, versions, current_versions(session, dataset_id, [review_id])["key"].item())
    texts = session.scalars(delete(Review).where(*_versions_of(dataset_id, review_id)).returning(Review.text)).all()
    skipped_rows.forget(session, dataset_id, texts)
    dataset.reviews -= 1
    note_removal(session, dataset)


def nested_as_json(table: pl.DataFrame, column: str) -> pl.Expr:
    """A review table's sub-ratings or extra columns, as the stored column `subratings` or `extra` holds them."""
    prefix = _NESTED[column][0]
    fields = [pl.col(name).alias(name.removeprefix(prefix)) for name in table.columns if name.startswith(prefix)]
    return (pl.struct(fields).struct.json_encode() if fields else pl.lit(None, pl.String)).alias(column)


def unnested(versions: pl.DataFrame, fields: Sequence[str]) -> list[pl.Series]:
    """The reverse: these sub-rating and extra columns of a review table, from stored versions."""
    columns = []
    for column, (prefix, dtype) in _NESTED.items():
        if names := [name.removeprefix(prefix) for name in fields if name.startswith(prefix)]:
            # Decoding takes many times the memory of its result, so it is done in blocks.
            blocks = (versions[column].slice(at, ROWS_AT_ONCE) for at in range(0, versions.height or 1, ROWS_AT_ONCE))
            decoded = (
                block.str.json_decode(pl.Struct(dict.fromkeys(names, dtype))).struct.unnest() for block in blocks
            )
            columns += [cells.alias(prefix + cells.name) for cells in mapped_table(joined_table(decoded))]
    return columns


def to_versions(table: pl.DataFrame, fields: Sequence[str]) -> pl.DataFrame:
    """A matched review table as rows to store. `fields` are its sub-rating and extra columns."""
    return table.select(
        *REVIEW_SCHEMA,
        "alias",
        "fingerprint",
        *(nested_as_json(table, column) for column in _NESTED),
        digest=hash_rows(without_estimates(table), [*REVIEW_SCHEMA, *fields]),
        characters=pl.col("text").str.len_chars(),
    )


def insert_versions(session: Session, upload: Upload, versions: pl.DataFrame) -> None:
    """Each database's bulk path: on Postgres, COPY is several times quicker than INSERT."""
    if versions.is_empty():
        return
    disk.check_before_storing()
    rows = versions.with_columns(
        pl.col("date").cast(pl.String), upload_id=pl.lit(upload.id), dataset_id=pl.lit(upload.dataset_id)
    )
    target = f"{Review.__tablename__} ({', '.join(rows.columns)})"
    connection = session.connection()
    if is_embedded():
        connection.exec_driver_sql(f"INSERT INTO {target} VALUES ({', '.join('?' * rows.width)})", rows.rows())
        return
    cursor: Any = connection.connection.cursor()
    with cursor, cursor.copy(f"COPY {target} FROM STDIN (FORMAT csv, ENCODING 'UTF8')") as copy:
        copy.write(rows.write_csv(include_header=False, quote_style="non_numeric"))
