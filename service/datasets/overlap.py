"""Whether an upload evidently repeats earlier ones.

Many people write "Great!" with no name or date. Such a row is a stored review only if the rows around it show that the
two uploads overlap. Otherwise it is somebody else's. A rating with a date and no text is a stored review unless the
rows around it show that the uploads do not overlap.
"""

import polars as pl
from sqlalchemy import select
from sqlalchemy.orm import Session

from ...engine.reading.identity import SHORT_TEXT
from ..tables.reviews import Review, Upload
from .unchanged import unchanged_keys

_SHORTEST_RUN = 3


def _evidence(rows: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """For each upload, how many of its stored versions are `shared` with the rows, and whether that is `conclusive`."""
    mine = rows.group_by("fingerprint").agg(pl.col("position", "distinctive", "characters").first(), copies=pl.len())
    theirs = stored.group_by("upload_id", "fingerprint").agg(pl.col("key", "upload_rows").first(), stored=pl.len())
    pairs = theirs.join(mine, on="fingerprint")
    # Stock phrases meet by chance, so only content that each upload has once is evidence.
    rare = (pl.col("copies") == 1) & (pl.col("stored") == 1)
    rare_characters = pl.col("characters").filter(rare).sum()
    # Keys rise in the order of a file's rows, so an overlap keeps a constant distance between key and position.
    run = "upload_id", pl.col("key") - pl.col("position")
    in_order = (rare.sum().over(run) >= _SHORTEST_RUN) & (rare_characters.over(run) >= SHORT_TEXT)
    smaller = pl.col("upload_rows").first().clip(upper_bound=rows.height)
    mostly = (2 * rare.sum() >= smaller) & (rare_characters >= SHORT_TEXT)
    return (
        pairs.with_columns(in_order=in_order)
        .group_by("upload_id")
        .agg(
            shared=pl.min_horizontal("copies", "stored").sum(),
            characters=pl.col("characters").sum(),
            conclusive=(pl.col("distinctive") | pl.col("in_order")).any() | mostly,
        )
    )


def repeated_keys(session: Session, rows: pl.DataFrame, stored: pl.DataFrame, uploads: list[Upload]) -> set[int]:
    """The keys of the versions that belong to an upload which the rows repeat.

    `stored` has the versions whose content is among the rows. `uploads` is the dataset's, newest first.
    """
    stored_rows = {one.id: one.report["added"] + one.report["updated"] for one in uploads if one.report}
    stored = stored.with_columns(upload_rows=pl.col("upload_id").replace_strict(stored_rows, return_dtype=pl.Int64))
    evidence = _evidence(rows, stored).rows_by_key("upload_id", named=True, unique=True)
    keys_of = dict(stored.group_by("upload_id").agg("key").iter_rows())
    latest, shared_keys = next((one for one in uploads if stored_rows[one.id]), None), set(stored["key"])

    def is_held_whole(upload: Upload) -> bool:
        """Whether the rows hold all that the upload did, and that is more than a stock phrase or two."""
        found, size = evidence[upload.id], stored_rows[upload.id] + (upload.report or {})["unchanged"]
        telling = size == rows.height or found["characters"] >= SHORT_TEXT // 2 or (upload is latest and size > 1)
        complete = found["shared"] >= stored_rows[upload.id]
        return bool(telling and complete) and unchanged_keys(session, upload.id) <= shared_keys

    keys: set[int] = set()
    for upload in uploads:
        if upload.id not in evidence or keys.issuperset(keys_of[upload.id]):
            continue
        if evidence[upload.id]["conclusive"] or is_held_whole(upload):
            if not keys:  # the newest repeated upload also vouches for the earlier reviews that it held
                keys = unchanged_keys(session, upload.id)
            keys.update(keys_of[upload.id])
    return keys


def uploads_sharing_texts(rows: pl.DataFrame, stored: pl.DataFrame) -> list[str]:
    """The ids of the uploads that stored a written review which is among the rows, the latest last."""
    written = rows.filter("distinctive", pl.col("characters") > 0)
    shared = stored.filter(pl.col("fingerprint").is_in(written["fingerprint"].implode()))
    return shared.sort("key")["upload_id"].unique(maintain_order=True).to_list()


def ratings_of_other_exports(session: Session, rows: pl.DataFrame, stored: pl.DataFrame) -> list[int]:
    """The keys of the stored ratings with a date, no text and no name that only look like some of the rows.

    Their upload has written reviews of the days that the rows cover, and the rows have written reviews but none of
    those. So it is the export of another site. `stored` has the versions whose content is among the rows.
    """
    dates = rows["date"].drop_nulls()
    alike = stored.filter(~pl.col("distinctive"), ~pl.col("generic"))
    if alike.is_empty() or dates.is_empty() or not (rows["characters"] > 0).any():
        return []
    sharing = uploads_sharing_texts(rows, stored)
    suspects = Review.upload_id.in_(set(alike["upload_id"]) - set(sharing))
    written = suspects, Review.characters > 0, Review.date.between(dates.min(), dates.max())
    others = session.scalars(select(Review.upload_id).where(*written).distinct()).all()
    vouched = unchanged_keys(session, sharing[-1]) if sharing and others else set()
    return [key for key in alike.filter(pl.col("upload_id").is_in(others))["key"] if key not in vouched]
