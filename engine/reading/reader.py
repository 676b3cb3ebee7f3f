"""The one reader behind the library, the command line, uploads and JSON batches."""

import datetime
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from ..core.errors import InputError
from ..core.mapped import joined_table
from . import cells, limits, names
from .choices import AmbiguityError, Choices, Preview, Question
from .cleaning.own_words import Texts, mend_labels, note_changes, read_texts
from .columns import GIVEN_EXTRA, GIVEN_SUBRATING, REVIEW_PATH, find_columns, find_states_country
from .countries import country_column, read_countries, with_countries
from .dates import Dates, plan_dates
from .files.sources import open_sheet
from .identity import AS_WRITTEN, CONTENT, Identities, as_written, hash_rows
from .precision import PRECISION
from .report import LISTED_ROWS, ImportReport
from .scales import Ratings, plan_ratings, plan_subratings
from .sheet import Batch, Sheet, tidy_name, unique_names
from .states import USA, read_states
from .table import EXTRA, HAS_TEXT, PLACE, REVIEW_SCHEMA, SOURCE, SUBRATING, Reviews

NO_TEXT = "no text"
TOO_LONG = f"text longer than {limits.MAX_CHARACTERS:,} characters"
MAX_ID_CHARACTERS = 500
LONG_ID = f"id longer than {MAX_ID_CHARACTERS} characters"

_SHORT_ENOUGH = pl.col("text").str.len_chars() <= limits.MAX_CHARACTERS


class Reader:
    """Decides how to read a sheet from its whole columns, then converts it a batch at a time."""

    def __init__(self, sheet: Sheet, choices: Choices, usual: Choices, for_scoring: bool, strict: bool) -> None:
        self._sheet, self._for_scoring = sheet, for_scoring
        self._ratings, self._dates = Ratings(), Dates()
        columns, questions = find_columns(sheet, choices, usual, for_scoring)
        if columns.rating:
            with self._deferring(questions):
                self._ratings = plan_ratings(
                    columns.rating, sheet.column(columns.rating), choices, usual, strict=strict
                )
        if columns.date:
            with self._deferring(questions):
                self._dates = plan_dates(columns.date, sheet.column(columns.date), choices, usual.date_order)
        if questions:
            raise AmbiguityError(questions, sheet.preview())
        self._subratings = {
            name: plan_subratings(sheet.column(name), self._ratings.scale) for name in columns.subrating
        }
        self._country, self._has_other_places = find_states_country(sheet), False
        notes = [*sheet.notes, *self._ratings.notes, *self._dates.notes]
        if columns.state:
            if (unread := _unread_places(sheet, columns.state, read_states)).height:
                notes.append(
                    f"Places in {columns.state!r} that are no US state were given none: {cells.describe_rows(unread)}."
                )
                self._has_other_places = True
            if not names.STATE.match(columns.state):
                columns.extra.append(columns.state)
        if columns.country:
            if (unread := _unread_places(sheet, columns.country, read_countries)).height:
                notes.append(f"No country was found in {columns.country!r} for: {cells.describe_rows(unread)}.")
            columns.extra = list(dict.fromkeys([*columns.extra, columns.country]))
        # A file with no text at all is more likely misread than meant, unless it adds to a dataset.
        self._needs_text = choices.text is None and usual.scale is None
        if not columns.rating and not for_scoring and choices.rating is None:
            notes.append("No column of ratings was found.")
        self._decimal = {name for name in columns.extra if cells.has_decimal_commas(sheet.sample.get_column(name))}
        self.report = ImportReport(
            rows=sheet.height,
            columns=columns,
            scale=self._ratings.scale,
            labels=self._ratings.labels,
            date_order=self._dates.order,
            notes=notes,
        )
        """Its counts are complete once `batches` has run out."""

    @contextmanager
    def _deferring(self, questions: list[Question]) -> Iterator[None]:
        """Gather questions, to ask them together. Scoring can do without ratings and dates, so it asks none."""
        try:
            yield
        except InputError as error:
            if self._for_scoring:
                return
            if not isinstance(error, AmbiguityError):
                raise
            questions += error.questions

    def batches(self, *, fingerprinted: bool = False) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        """Parts of the review table, each with the rows that were skipped: `row`, `reason` and the file's columns.

        `fingerprinted` adds `fingerprint`, a hash of the review's content, `AS_WRITTEN`, and `has_id`: whether the
        file gave its id.
        """
        identities = Identities()
        superseded = self._superseded()
        if len(superseded):
            self.report.repeats = len(superseded)
            self.report.notes.append(
                f"{len(superseded):,} rows, starting with row {superseded[0]}, have an id that comes again. "
                "Each id is one review, as its last row has it."
            )
        done = copies = 0
        for batch in self._sheet.batches():
            table = self._convert(batch)
            if self._for_scoring:
                position = pl.int_range(done + 1, done + table.height + 1).cast(pl.String)
                readable = batch.faults.is_null() & _SHORT_ENOUGH
                table = table.with_columns(pl.col("id").fill_null(position), text=pl.when(readable).then("text"))
                reasons = cells.nulls(table.height)
            else:
                reasons = table.select(reason=pl.coalesce(batch.faults, _skip_reason())).to_series()
            done += table.height
            headings = unique_names(["row", "reason", *batch.cells.columns])
            rows = pl.DataFrame(dict(zip(headings, [batch.rows, reasons, *batch.cells], strict=True)))
            skipped, kept = rows.clear(), table
            if reasons.count() or len(superseded):
                left_out = reasons.is_not_null()
                skipped, kept = rows.filter(left_out), table.filter(~left_out)
                table = table.filter(~left_out & ~batch.rows.is_in(superseded.implode()))
            self._count(kept, skipped)
            # A future date is left empty but hashed as written, so that the review keeps its id once that date has
            # passed.
            has_id = table["id"].is_not_null()
            table = identities.fill(table)
            if fingerprinted:
                table = table.with_columns(fingerprint=hash_rows(as_written(table), CONTENT), has_id=has_id)
            copies += table["id"].null_count()
            table = mend_labels(table.drop_nulls("id").drop([] if fingerprinted else AS_WRITTEN))
            yield table.with_columns(pl.when(self._dates.is_possible(pl.col("date"))).then("date")), skipped
        if copies:
            self.report.repeats += copies
            self.report.notes.append(
                f"Rows with the same author, date, rating and text as an earlier row count as one review: {copies:,} "
                "were such repeats."
            )
        if self.report.textless == self.report.imported > 0:
            self.report.notes.append(f"No row has any text in {', '.join(self.report.columns.text)}.")
            if self._needs_text:
                raise InputError(
                    f"No row could be imported. {self.report.notes[-1]} "
                    "Name another column with --text, or name that one to import the ratings alone."
                )
        if not self.report.imported:
            reasons_seen = "; ".join(f"{reason}: {count:,}" for reason, count in self.report.skipped.items())
            raise InputError(
                f"No row could be imported ({reasons_seen}). "
                f"The text was sought in {', '.join(self.report.columns.text)}. "
                "Name another column with --text, or correct the file."
            )

    def has_every_id(self) -> bool:
        column = self.report.columns.id
        return bool(column) and not any(self._labels(b, column).has_nulls() for b in self._sheet.batches([str(column)]))

    def preview(self) -> Preview:
        return self._sheet.preview()

    def _superseded(self) -> pl.Series:
        """The numbers of the rows that another importable row with the same id replaces: the last with text."""
        column = self.report.columns.id
        if not column or self._for_scoring or not self._sheet.column(column)["cell"].is_duplicated().any():
            return pl.Series(dtype=pl.Int64)
        rating, text = self.report.columns.rating, self.report.columns.text
        usable = pl.concat(
            pl.DataFrame({"row": batch.rows, "id": self._labels(batch, column), "text": self._texts(batch).own_words})
            .with_columns(rating=self._ratings.read(_cells(batch, rating)))
            .filter(batch.faults.is_null(), _skip_reason().is_null(), pl.col("id").is_not_null())
            .with_columns(HAS_TEXT)
            for batch in self._sheet.batches(list(dict.fromkeys(filter(None, [column, rating, *text]))))
        )
        return usable.sort("text", "row").filter(~pl.col("id").is_last_distinct())["row"].sort()

    def _count(self, table: pl.DataFrame, skipped: pl.DataFrame) -> None:
        report = self.report
        report.imported += table.height
        report.unrated += table["rating"].null_count()
        report.textless += 0 if self._for_scoring else table.filter(~HAS_TEXT).height
        if skipped.is_empty():
            return
        for reason, rows in skipped.group_by("reason", maintain_order=True).agg("row").rows():
            report.skipped[reason] = report.skipped.get(reason, 0) + len(rows)
            report.skipped_rows[reason] = (report.skipped_rows.get(reason, []) + rows)[:LISTED_ROWS]

    def _texts(self, batch: Batch) -> Texts:
        return read_texts(batch, self.report.columns.text, self._sheet.captions)

    def _labels(self, batch: Batch, name: str | None) -> pl.Series:
        return cells.read_label(_cells(batch, name))

    def _convert(self, batch: Batch) -> pl.DataFrame:
        columns, texts = self.report.columns, self._texts(batch)
        note_changes(self.report.removed, texts.changes, batch.rows)
        state = read_states(_cells(batch, columns.state))
        if self._country:  # a code such as WA is a US state only in a US row
            state = state.set(~self._labels(batch, self._country).str.contains(USA).fill_null(True), None)
        table = {
            "id": self._labels(batch, columns.id),
            "text": texts.own_words,
            "rating": self._ratings.read(_cells(batch, columns.rating)),
            "date": self._dates.read(_cells(batch, columns.date)),
            "item": self._labels(batch, columns.item).str.replace(REVIEW_PATH, "$1"),
            "author": self._labels(batch, columns.author),
            "state": state,
        }
        for name, short in _short_names(columns.subrating, GIVEN_SUBRATING):
            table[SUBRATING + short] = self._subratings[name].read(_cells(batch, name))
        for name, short in _short_names(columns.extra, GIVEN_EXTRA):
            extra = cells.plain_text(_cells(batch, name))
            table[EXTRA + short] = extra.str.replace(r"^(-?\d+),(\d+)$", "$1.$2") if name in self._decimal else extra
        if not self._dates.are_exact:
            table[PRECISION] = self._dates.read_precisions(_cells(batch, columns.date))
        if self._has_other_places and PLACE not in table:
            table[PLACE] = self._labels(batch, columns.state).set(state.is_not_null(), None)
        return pl.DataFrame(table | {AS_WRITTEN: texts.as_written})


def _cells(batch: Batch, name: str | None) -> pl.Series:
    return batch.cells.get_column(name) if name else cells.nulls(len(batch.rows))


def _unread_places(sheet: Sheet, column: str, read: Callable[[pl.Series], pl.Series]) -> pl.DataFrame:
    """The `row` and `cell` of each value that `read` makes nothing of."""
    places = sheet.column(column)
    return places.filter(cells.without_placeholders(places["cell"]).is_not_null() & read(places["cell"]).is_null())


def _short_names(columns: list[str], prefix: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    return zip(columns, unique_names(prefix.sub("", name) for name in columns), strict=True)


def _skip_reason() -> pl.Expr:
    return (
        pl.when(~HAS_TEXT & pl.col("rating").is_null())
        .then(pl.lit(NO_TEXT))
        .when(~_SHORT_ENOUGH)
        .then(pl.lit(TOO_LONG))
        .when(pl.col("id").str.len_chars() > MAX_ID_CHARACTERS)
        .then(pl.lit(LONG_ID))
    )


@contextmanager
def open_reviews(
    source: Any, choices: Choices, usual: Choices | None = None, *, for_scoring: bool = False, strict: bool = True
) -> Iterator[Reader]:
    """Read in batches, in bounded memory. `usual` holds a dataset's scale and its answers for earlier files."""
    usual = usual or Choices()
    with open_sheet(source, choices.sheet or usual.sheet, choices.encoding) as sheet:
        if not sheet.height or not sheet.names:
            raise InputError("There are no rows of reviews to read. Give a table with a row for each review.")
        yield Reader(sheet, choices, usual, for_scoring, strict)


def read_reviews(
    source: Any,
    *,
    text: str | Sequence[str] | None = None,
    rating: str | None = None,
    scale: str | tuple[float, float] | None = None,
    labels: str | Sequence[str] | None = None,
    subrating: str | Sequence[str] | None = None,
    date: str | None = None,
    date_order: str | None = None,
    as_of: str | datetime.date | None = None,
    state: str | None = None,
    country: str | None = None,
    item: str | None = None,
    author: str | None = None,
    id: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    for_scoring: bool = False,
) -> Reviews:
    """Read reviews from a path, a polars or pandas frame, or a list of dicts.

    Columns are found by name and by content. A keyword names one instead, and "none" says that there is none. Raises
    `AmbiguityError`, which names the keyword to give, where the source has two plausible readings.

    With `for_scoring`, every row is kept, in order, and nothing is asked about ratings or dates. The text of a row
    that cannot be read is null.
    """
    if isinstance(source, Reviews):
        return source
    choices = Choices.parse(
        text=text or None, rating=rating, scale=scale, labels=labels or None, subrating=subrating or None, date=date,
        date_order=date_order, as_of=as_of, state=state, item=item, author=author, id=id, sheet=sheet,
        country=country, encoding=encoding,
    )  # fmt: skip
    if for_scoring and isinstance(source, list) and not any(source):
        empty = {"id": [str(row + 1) for row in range(len(source))], "text": [""] * len(source)}
        return Reviews(
            pl.DataFrame({name: empty.get(name, [None] * len(source)) for name in REVIEW_SCHEMA}, REVIEW_SCHEMA), None
        )
    with open_reviews(source, choices, for_scoring=for_scoring) as reader:
        skipped = []

        def usable_rows() -> Iterator[pl.DataFrame]:
            for usable, left_out in reader.batches():
                skipped.append(left_out)
                yield usable

        table = joined_table(usable_rows()).rechunk()
    column = reader.report.columns.country
    if column or country:
        table = with_countries(table, [country_column(table, column) if column else None])
    if isinstance(source, str | os.PathLike):
        table = table.with_columns(pl.lit(tidy_name(Path(source).name)).alias(SOURCE))
    return Reviews(table, reader.report.scale, reader.report, pl.concat(skipped))
