"""The import report, which accounts for every row of a file."""

from typing import Any

from pydantic import BaseModel, Field, field_serializer

from .choices import DateOrder, Scale

LISTED_ROWS = 100


class Columns(BaseModel):
    """Which of the file's columns was read as what."""

    text: list[str] = []
    rating: str | None = None
    date: str | None = None
    item: str | None = None
    author: str | None = None
    state: str | None = None
    country: str | None = None
    id: str | None = None
    subrating: list[str] = []
    extra: list[str] = []


class RemovalExample(BaseModel):
    """Part of a cell, before and after."""

    row: int
    before: str
    after: str


class Removal(BaseModel):
    """One kind of thing that was taken out of the text."""

    rows: int = 0
    examples: list[RemovalExample] = []


class ImportReport(BaseModel):
    """`rows` is `imported` plus the sum of `skipped`. Unrated and textless rows are among the imported."""

    rows: int = 0
    imported: int = 0
    unrated: int = 0
    textless: int = Field(0, description="Imported rows with a rating and no text.")
    repeats: int = Field(0, description="Imported rows that are the same review as another row of the file.")
    skipped: dict[str, int] = Field({}, description="How many rows were skipped, by reason.")
    skipped_rows: dict[str, list[int]] = Field({}, description=f"The first {LISTED_ROWS} row numbers, by reason.")
    removed: dict[str, Removal] = Field({}, description="What was taken out of the text, by kind.")
    columns: Columns = Columns()
    scale: Scale | None = None
    labels: dict[str, float] | None = Field(None, description="What each word of a worded scale was read as.")
    date_order: DateOrder | None = None
    notes: list[str] = []

    @field_serializer("scale", when_used="json-unless-none")
    def _whole_ends(self, scale: Scale) -> list[int | float]:
        return [int(end) if float(end).is_integer() else end for end in scale]


def without_examples(report: dict[str, Any]) -> dict[str, Any]:
    """A stored report that quotes no review, for a dataset that has lost some."""
    return report | {"removed": {kind: {"rows": one["rows"]} for kind, one in report.get("removed", {}).items()}}
