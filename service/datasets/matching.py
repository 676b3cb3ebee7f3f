"""Which review each row of an upload is: a stored one, a deleted one or a new one.

A row is matched by its id. Where the row or the stored review came without one, it is matched by its content.
"""

from collections.abc import Collection, Sequence

import polars as pl
from sqlalchemy import case, select
from sqlalchemy.orm import Session

from ...engine.reading.identity import (
    AS_WRITTEN,
    CONTENT,
    DISTINCTIVE,
    GENERATED_ID,
    IS_NAMED,
    SHORT_AND_ANONYMOUS,
    SHORT_TEXT,
    as_written,
    hash_rows,
)
from ...engine.reading.precision import without_estimates
from ...engine.reading.table import EXTRA
from ..tables.datasets import Dataset
from ..tables.reviews import Review, Upload
from .deletions import hash_ids
from .overlap import ratings_of_other_exports, repeated_keys, uploads_sharing_texts
from .reviews import MAX_BATCH, nested_as_json, published, read_frame, unnested

STOCK_PHRASE = 10
"""Deleting an anonymous text shorter than this, such as "Great!", does not block other reviews with that text."""
_HAD_ID = ~pl.col("id").str.contains(GENERATED_ID) | pl.col("alias").is_not_null().any().over("id")


def outline(table: pl.DataFrame) -> pl.DataFrame:
    """What matching needs of a fingerprinted review table, without the text, so that a whole upload fits in memory.

    A `generic` row is short and anonymous, and only its `details`, its extra columns as JSON, may set it apart.
    A `personal` row is long or has an author, so nobody else can have written it.
    `cleaned` is the fingerprint that a row would have had if it had come with only the customer's words, and
    `bare` the one that it would have had with no text.
    """
    table = without_estimates(table)
    telling = table.select((pl.col("text") != pl.col(AS_WRITTEN)) & (pl.col("text") != "") & ~SHORT_AND_ANONYMOUS)
    differ = telling.to_series().arg_true()
    cleaned = table["fingerprint"].clone().scatter(differ, hash_rows(table[differ], CONTENT))
    characters = pl.col("text").str.len_chars()
    return as_written(table).select(
        "id",
        "has_id",
        "fingerprint",
        cleaned=cleaned,
        bare=hash_rows(table.with_columns(text=pl.lit("")), CONTENT),
        date="date",
        named=IS_NAMED,
        distinctive=DISTINCTIVE,
        characters=characters.cast(pl.Int64),
        generic=SHORT_AND_ANONYMOUS,
        personal=DISTINCTIVE & (pl.col("author").is_not_null() | (characters >= SHORT_TEXT)),
        details=pl.when(SHORT_AND_ANONYMOUS).then(nested_as_json(table, "extra")),
    )


def match_rows(
    session: Session,
    dataset: Dataset,
    rows: pl.DataFrame,
    fields: Sequence[str],
    ignored: Collection[str],
    deleted: pl.DataFrame,
) -> pl.DataFrame:
    """For each row of an upload's `outline`: the `id` and `alias` to store it under, and whether it `is_deleted`.

    `fields` are the upload's sub-rating and extra columns. The `ignored` ones tell no reviews apart. `deleted` has the
    dataset's deletions' hashes.
    """
    rows = rows.with_columns(_details(rows["details"], fields, ignored), position=pl.int_range(pl.len()))
    stored = _stored_versions(session, dataset, rows)
    stored = stored.with_columns(_details(stored["extra"], fields, ignored))
    known = pl.concat([stored["fingerprint"], deleted["hash"]]).implode()
    # A review is still the same once its owner has replied.
    rows = rows.with_columns(
        fingerprint=pl.when(pl.col("cleaned").is_in(known) & ~pl.col("fingerprint").is_in(known))
        .then("cleaned")
        .otherwise("fingerprint")
    )
    rows = _match_ids(rows, stored, deleted)
    unmatched = rows.filter(pl.col("match").is_null())["fingerprint"]
    if unmatched.is_in(known).any():
        rows = _match_content(rows, _candidates(session, dataset, rows, fields, stored, deleted))
    if rows.filter(pl.col("match").is_null(), pl.col("characters") > 0)["bare"].is_in(known).any():
        rows = _match_gained_texts(rows, stored, deleted)
    deletions = deleted["deletion"].implode()
    is_new, returns = pl.col("match").is_null(), pl.col("fingerprint").is_in(deleted["hash"].implode())
    rows = rows.with_columns(
        is_deleted=pl.when(is_new).then(pl.col("personal") & returns).otherwise(pl.col("match").is_in(deletions))
    )
    unnamed = rows.filter(is_new, ~pl.col("has_id"), ~pl.col("is_deleted"))
    rows = rows.update(_new_ids(unnamed, stored["id"], deleted["hash"]), on="position")
    return rows.select(
        "is_deleted",
        id=pl.coalesce("match", "id"),
        alias=pl.when(pl.col("has_id") & (pl.col("match") != pl.col("id"))).then("id"),
    )


def _details(extra: pl.Series, fields: Sequence[str], ignored: Collection[str]) -> pl.Series:
    """A hash of each row's extra columns, which come as JSON. Null where there are none."""
    if ignored:
        kept = [name for name in fields if name.startswith(EXTRA) and name.removeprefix(EXTRA) not in ignored]
        table = pl.DataFrame([extra.alias("given"), *unnested(extra.to_frame("extra"), kept)])
        extra = table.with_columns(nested_as_json(table, "extra"))["extra"].set(extra.is_null(), None).alias(extra.name)
    return extra.hash().set(extra.is_null(), None)


def _stored_versions(session: Session, dataset: Dataset, rows: pl.DataFrame) -> pl.DataFrame:
    """The versions that can bear on the rows, oldest first. Only the short anonymous ones have their `extra`."""
    is_generic = Review.author.is_(None) & Review.date.is_(None) & (Review.characters < SHORT_TEXT)
    extra = case((is_generic, Review.extra)).label("extra")
    query = select(Review.key, Review.id, Review.alias, Review.fingerprint, Review.upload_id, extra)
    query = query.where(*published(dataset.id, dataset.revision))
    if rows.height > MAX_BATCH:
        return read_frame(session, query).sort("key")
    ids = rows["id"].to_list()
    fingerprints = pl.concat([rows["fingerprint"], rows["cleaned"], rows["bare"]]).unique().to_list()
    lookups = Review.id.in_(ids), Review.alias.in_(ids), Review.fingerprint.in_(fingerprints)
    query = query.where(Review.dataset_id == dataset.id)
    return pl.concat(read_frame(session, query.where(lookup)) for lookup in lookups).unique("key").sort("key")


def _match_ids(rows: pl.DataFrame, stored: pl.DataFrame, deleted: pl.DataFrame) -> pl.DataFrame:
    """Add `match`: the id of the stored review, or else of the deletion, that has the row's own id."""
    names = pl.concat([stored.select(name="alias", match="id"), stored.select(name="id", match="id")])
    rows = rows.with_columns(name=pl.when("has_id").then("id"))
    rows = rows.join(names.unique("name", keep="first"), on="name", how="left", maintain_order="left")
    if deleted.is_empty():
        return rows
    hashes = hash_ids(rows["id"])
    deletion = deleted.unique("hash").join(hashes.to_frame("hash"), on="hash", how="right", maintain_order="right")
    return rows.with_columns(pl.col("match").fill_null(pl.when("has_id").then(deletion["deletion"])))


def _candidates(
    session: Session,
    dataset: Dataset,
    rows: pl.DataFrame,
    fields: Sequence[str],
    stored: pl.DataFrame,
    deleted: pl.DataFrame,
) -> pl.DataFrame:
    """The stored reviews and then the deleted ones that a row can be by its content, each named by `match`."""
    gone = deleted.select("key", "upload_id", "had_id", fingerprint="hash", match="deletion", live=False)
    earlier = select(Upload).where(Upload.dataset_id == dataset.id, Upload.revision <= dataset.revision)
    uploads = list(session.scalars(earlier.order_by(Upload.revision.desc())))
    same_columns = pl.col("upload_id").is_in([one.id for one in uploads if one.fields == list(fields)])
    details = pl.when(pl.col("extra").is_not_null(), same_columns).then("extra")
    live = stored.select(
        "key",
        "upload_id",
        "fingerprint",
        match="id",
        live=True,
        details=details.last().over("id", "fingerprint"),
        had_id=_HAD_ID,
    )
    content = rows.select("fingerprint", "generic", "characters", "distinctive").unique("fingerprint")
    found = pl.concat([live, gone], how="diagonal").join(content, on="fingerprint", maintain_order="left")
    # A stored text can be short only because it was cleaned.
    found = found.with_columns(details=pl.when("generic").then("details"))
    found = found.filter(pl.col("details").is_null() | pl.col("details").is_in(rows["details"].implode()))
    found = found.filter(~pl.col("key").is_in(ratings_of_other_exports(session, rows, found)))
    if found["generic"].any():
        # A deletion blocks a row even if the uploads show no overlap, unless others are likely to write the same words.
        commonplace = (pl.col("characters") < STOCK_PHRASE) | pl.col("live").any().over("fingerprint")
        holds = ~pl.col("live") & (~commonplace | pl.col("upload_id").is_in([one.id for one in uploads if one.undone]))
        repeated = pl.col("key").is_in(list(repeated_keys(session, rows, found, uploads)))
        found = found.filter(~pl.col("generic") | repeated | holds)
    return found.unique(["match", "fingerprint"], keep="last", maintain_order=True)


def _match_content(rows: pl.DataFrame, candidates: pl.DataFrame) -> pl.DataFrame:
    # An id that is new to the dataset can only belong to a review that has had none so far.
    for chosen, among in ((pl.col("has_id"), ~pl.col("had_id")), (~pl.col("has_id"), pl.lit(True))):
        rows = _pair(rows, chosen, candidates.filter(among, pl.col("details").is_not_null()), "fingerprint", "details")
        rows = _pair(rows, chosen, candidates.filter(among, pl.col("details").is_null()), "fingerprint")
    return rows


def _match_gained_texts(rows: pl.DataFrame, stored: pl.DataFrame, deleted: pl.DataFrame) -> pl.DataFrame:
    """Match new texts with the reviews that had only a rating, and that the rows no longer have in that form.

    That takes a named author, or else a day that the rows cover in full, in an export that they are seen to repeat.
    """
    live = stored.select("upload_id", bare="fingerprint", match="id", had_id=_HAD_ID)
    candidates = pl.concat([live, deleted.select("had_id", bare="hash", match="deletion")], how="diagonal")
    candidates = candidates.filter(pl.col("bare").is_in(rows["bare"].implode())).unique(
        ["match", "bare"], maintain_order=True
    )
    repeated = candidates.filter(pl.col("upload_id").is_in(uploads_sharing_texts(rows, stored)))
    covered = pl.col("date") > pl.col("date").min()
    for evidence, among in ((pl.col("named"), candidates), (covered, repeated)):
        gained = evidence & (pl.col("characters") > 0)
        rows = _pair(rows, gained & pl.col("has_id"), among.filter(~pl.col("had_id")), "bare")
        rows = _pair(rows, gained & ~pl.col("has_id"), among, "bare")
    return rows


def _pair(rows: pl.DataFrame, chosen: pl.Expr, candidates: pl.DataFrame, *by: str) -> pl.DataFrame:
    """Among the chosen rows with no `match` yet, give the nth with some content the nth free candidate with it."""
    waiting = rows.filter(chosen, pl.col("match").is_null())
    if waiting.is_empty() or candidates.is_empty():
        return rows
    free = candidates.filter(~pl.col("match").is_in(rows["match"].implode()))
    nth = pl.int_range(pl.len()).over(by).alias("nth")
    pairs = waiting.select("position", *by, nth).join(free.select("match", *by, nth), on=[*by, "nth"])
    # Two rows can be two versions of one review. Only the later one is matched, so that an id is stored once.
    return rows.update(pairs.sort("position").unique("match", keep="last").select("position", "match"), on="position")


def _new_ids(rows: pl.DataFrame, stored_ids: pl.Series, deleted_hashes: pl.Series) -> pl.DataFrame:
    """`position` and `id` for new reviews that came without one. Each is numbered on from its content's last copy."""
    if rows.is_empty():
        return rows.select("position", "id")
    content, copy = pl.col("id").str.head(20).alias("content"), pl.col("id").str.slice(21).cast(pl.Int64, strict=False)
    generated = stored_ids.to_frame("id").filter(pl.col("id").str.contains(GENERATED_ID))
    rows = rows.select("position", content).join(
        generated.group_by(content).agg(last=copy.max()), on="content", how="left", maintain_order="left"
    )
    rows = rows.with_columns(copy=pl.col("last").fill_null(0) + pl.int_range(1, pl.len() + 1).over("content"))
    while True:
        named = rows.select("position", id=pl.format("{}-{}", "content", "copy"))
        if deleted_hashes.is_empty() or not (taken := hash_ids(named["id"]).is_in(deleted_hashes.implode())).any():
            return named
        rows = rows.with_columns(pl.col("copy") + pl.col("content").is_in(rows["content"].filter(taken).implode()))
