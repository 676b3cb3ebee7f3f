"""The import report, which accounts for every row of a file."""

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
    id: str | None = None
    subrating: list[str] = []
    extra: list[str] = []


class ImportReport(BaseModel):
    """`rows` is `imported` plus the sum of `skipped`. Unrated rows are among the imported."""

    rows: int = 0
    imported: int = 0
    unrated: int = 0
    repeats: int = Field(0, description="Imported rows that are the same review as another row of the file.")
    skipped: dict[str, int] = Field({}, description="How many rows were skipped, by reason.")
    skipped_rows: dict[str, list[int]] = Field({}, description=f"The first {LISTED_ROWS} row numbers, by reason.")
    columns: Columns = Columns()
    scale: Scale | None = None
    labels: dict[str, float] | None = Field(None, description="What each word of a worded scale was read as.")
    date_order: DateOrder | None = None
    notes: list[str] = []

    @field_serializer("scale", when_used="json-unless-none")
    def _whole_ends(self, scale: Scale) -> list[int | float]:
        return [int(end) if float(end).is_integer() else end for end in scale]
