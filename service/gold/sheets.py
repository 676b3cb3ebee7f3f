"""A rater's entries as a table to fill in elsewhere, and the checks on it when it comes back."""

from collections.abc import Sequence

import polars as pl
from sqlalchemy.orm import Session

from ...engine.core.errors import InputError
from ...engine.gold.gold_sets import UNCLASSIFIABLE, split_aspects
from ...engine.gold.polarities import parse, to_cell
from ..kit.errors import ConflictError
from ..tables.gold import Rater
from . import samples
from .raters import Answer, Saved, known_aspects, questions, save_answers


def sheet(session: Session, rater: Rater) -> pl.DataFrame:
    """The entries with the rater's answers so far, to fill in elsewhere."""
    choices = "; ".join([*rater.sample.aspects, UNCLASSIFIABLE])
    rows = [
        (
            one.entry,
            one.text,
            None if one.aspects is None else ";".join(one.aspects) or UNCLASSIFIABLE,
            ";".join(to_cell(one.polarities, one.aspects or []) or []) or None,
            choices,
        )
        for one in questions(session, rater)
    ]
    schema = {"entry": int, "text": str, "aspects": str, "polarities": str, "choices": str}
    # The letter in front keeps a spreadsheet from reading an id as a number.
    owner = {"sample": pl.lit(f"s{rater.sample_id}"), "rater": pl.lit(f"r{rater.id}")}
    table = pl.DataFrame(rows, schema, orient="row").with_columns(**owner)
    return table if rater.sample.polarity else table.drop("polarities")


def save_sheet(session: Session, rater: Rater, table: pl.DataFrame) -> Saved:
    """A row whose aspects are blank is left as it was."""
    if not {"entry", "aspects", "sample"} <= set(table.columns):
        raise InputError("The sheet needs its columns entry, aspects and sample. Download it again and fill it in.")
    table = table.filter(pl.col("aspects").str.strip_chars() != "")
    if table["sample"].ne_missing(f"s{rater.sample_id}").any():
        raise InputError("This sheet belongs to another sample. Download this sample's sheet and fill it in.")
    owners = table["rater"] if "rater" in table.columns else pl.Series([None], dtype=pl.String)
    if (owners != f"r{rater.id}").any():
        raise InputError(
            f"This sheet was made for another rater, not for {rater.name}. Upload it as that rater, "
            f"or copy its aspects into the sheet of {rater.name}."
        )
    sides = pl.col("polarities") if rater.sample.polarity and "polarities" in table.columns else pl.lit("")
    table = table.select(
        pl.col("entry").cast(int, strict=False), split_aspects(pl.col("aspects")), sides.alias("sides")
    )
    if table["entry"].has_nulls() or table["entry"].is_duplicated().any():
        raise InputError("A labelled row has a missing or repeated entry number. Keep the sheet's own numbers.")
    answers = [
        Answer(entry=entry, aspects=aspects, polarities=parse((cell or "").split(";"), aspects))
        for entry, aspects, cell in table.head(samples.MAX_ENTRIES + 1).iter_rows()
    ]
    if owners.has_nulls():
        _refuse_to_replace(session, rater, answers)
    return save_answers(session, rater, answers)


def _refuse_to_replace(session: Session, rater: Rater, answers: Sequence[Answer]) -> None:
    """A sheet that does not say whose it is may add labels, but not change any."""
    saved = {one.entry: one.aspects for one in questions(session, rater)}
    if changed := sum(saved.get(one.entry) not in (None, known_aspects(one, rater.sample.aspects)) for one in answers):
        raise ConflictError(
            f"This sheet does not name its rater, and would change {changed:,} of the labels of {rater.name}. "
            "To change them, download their sheet again and edit that."
        )
