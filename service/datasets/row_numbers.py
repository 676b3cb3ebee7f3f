"""Ids that only number a file's rows. The next file has the same ones, for other reviews."""

import polars as pl
from sqlalchemy import select
from sqlalchemy.orm import Session

from ...engine.reading.choices import NONE, AmbiguityError, Preview, Question
from ...engine.reading.identity import Identities
from ..tables.reviews import Review, Upload
from .reviews import load_reviews

_COMPARED = {"key": pl.Int64, "text": pl.String, "author": pl.String, "item": pl.String, "date": pl.Date}


class Replacements:
    """Tells a file that edits some reviews from one that would put other reviews in their place."""

    def __init__(self) -> None:
        self._rewritten = 0
        self._strangers = False
        self._example = ""

    def compare(self, session: Session, changed: pl.DataFrame) -> None:
        """`changed` has a batch's updates, each with the `key` of the version that it replaces."""
        query = select(*(getattr(Review, name) for name in _COMPARED)).where(Review.key.in_(changed["key"].to_list()))
        stored = pl.DataFrame([tuple(row) for row in session.execute(query)], _COMPARED, orient="row")

        def same(name: str) -> pl.Expr:
            return pl.col(name) == pl.col(f"{name}_old")

        new, old = pl.col("text"), pl.col("text_old")
        extended = new.str.starts_with(old.str.strip_chars_end(".!")) | old.str.starts_with(new)
        signed = (same("author") & same("date")).fill_null(False)
        pairs = changed.join(stored, on="key", suffix="_old", maintain_order="left")
        rewritten = pairs.filter(~extended, ~signed)
        moved = new.is_in(old.implode())
        self._strangers |= not rewritten.filter(moved | ~same("author") | ~same("item")).is_empty()
        self._rewritten += rewritten.height
        self._example = self._example or "".join(rewritten["id"].head(1))

    def check(self, column: str, known_ids: int, preview: Preview) -> None:
        """`known_ids` is how many of the file's ids the dataset already had."""
        if self._strangers or self._rewritten * 2 > known_ids:
            question = (
                f"{column!r} seems only to number the file's rows: the dataset has another text for "
                f"{self._rewritten:,} of its ids, starting with {self._example!r}. Choose {NONE} to add these rows "
                f"as new reviews, or {column} to replace the earlier reviews with them."
            )
            raise AmbiguityError([Question(option="id", question=question, choices=[NONE, column])], preview)


def ids_by_content(session: Session, dataset_id: str, revision: int) -> pl.DataFrame | None:
    """Each stored review's `id`, and as `content` the one it would have had in a file without ids.

    None if no upload had ids. With this, a file whose ids are set aside still adds only new reviews.
    """
    reports = session.scalars(select(Upload.report).where(Upload.dataset_id == dataset_id, ~Upload.undone))
    if not any(report and report["columns"]["id"] for report in reports):
        return None
    table = load_reviews(session, dataset_id, revision).table
    content = Identities().fill(table.with_columns(id=pl.lit(None, pl.String)))["id"]
    return table.select("id", content=content).filter(~pl.col("content").is_in(pl.col("id").implode()))
