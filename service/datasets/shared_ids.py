"""Tells an upload that edits reviews from one that has other reviews under the same ids.

Two properties' exports can share ids, and so do any two files whose ids only number their rows.
"""

import polars as pl
from sqlalchemy import select
from sqlalchemy.orm import Session

from ..tables.reviews import Review

REWRITTEN_SHARE = 0.1
"""People do rewrite a review from scratch, but not more than this share of an upload's known reviews."""

_COMPARED = {
    "key": pl.Int64,
    "fingerprint": pl.Int64,
    "text": pl.String,
    "author": pl.String,
    "item": pl.String,
    "date": pl.Date,
}
_COMPARED_CHARACTERS = 1000


def _fragments(text: str) -> set[str]:
    """Every run of 3 and of 8 characters. Short runs survive a typo, and long ones are rarely shared by chance."""
    text = " ".join(text[:_COMPARED_CHARACTERS].casefold().split())
    return {text[at : at + size] for size in (3, 8) for at in range(len(text) - size + 1)}


def is_edit(old: str, new: str) -> bool:
    """Whether about half of the shorter text is still in the longer one."""
    before, after = _fragments(old), _fragments(new)
    return 2 * len(before & after) > min(len(before), len(after))


class SharedIds:
    """Gathers the evidence, a batch at a time."""

    def __init__(self, rows: int) -> None:
        self._rows = rows
        self._shared = self._rewritten = 0
        self._certain = False
        self._example = ""

    def compare(self, session: Session, shared: int, changed: pl.DataFrame) -> None:
        """Of `shared` rows with a known id, `changed` has those that differ, each with the stored version's `key`."""
        self._shared += shared
        if changed.is_empty() or self._certain:
            return
        query = select(*(getattr(Review, name) for name in _COMPARED)).where(Review.key.in_(changed["key"].to_list()))
        stored = pl.DataFrame([tuple(row) for row in session.execute(query)], _COMPARED, orient="row")

        def same(name: str) -> pl.Expr:
            return pl.col(name) == pl.col(f"{name}_old")

        new, old = pl.col("text"), pl.col("text_old")
        extended = new.str.contains(old.str.strip_chars_end(".!"), literal=True) | old.str.contains(new, literal=True)
        both_written, neither_written = (new != "") & (old != ""), (new == "") & (old == "")
        same_signature = (same("author") & same("date")).fill_null(False) & same("item").fill_null(True)
        reassigned = (~same("author") | ~same("item")).fill_null(False)
        reassigned |= neither_written & (~same("date")).fill_null(False) & ~same("author").fill_null(False)
        pairs = changed.join(stored, on="key", suffix="_old", maintain_order="left")
        pairs = pairs.filter(~same("fingerprint"), ~(extended & both_written), ~same_signature)
        edited = pl.Series([is_edit(*texts) for texts in pairs.select(old, new).iter_rows()], dtype=pl.Boolean)
        moved = new.is_in(old.implode()) & both_written
        pairs = pairs.with_columns(unrelated=both_written & ~edited, reassigned=reassigned, moved=moved)
        rewritten = pairs.filter(pl.any_horizontal("unrelated", "reassigned", "moved"))
        self._rewritten += rewritten.height
        self._example = self._example or "".join(rewritten["id"].head(1))
        self._certain = self._is_many_of(self._rows) or bool(
            rewritten.select(((pl.col("unrelated") & pl.col("reassigned")) | pl.col("moved")).any()).item()
        )

    def _is_many_of(self, rows: int) -> bool:
        return self._rewritten > max(1, REWRITTEN_SHARE * rows)

    def clash(self, from_file: bool) -> str | None:
        """What is wrong, if the ids seem to be those of other reviews.

        If the only known id has a new text, that may be an edit. For a file the user is asked, and a JSON batch is
        taken as an edit.
        """
        doubt = from_file and self._rewritten == self._shared == 1
        if not (self._certain or self._is_many_of(self._shared) or doubt):
            return None
        return (
            f"The dataset has other reviews under at least {self._rewritten:,} of these ids, "
            f"starting with {self._example!r}."
        )
