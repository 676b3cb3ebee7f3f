"""What a user can say about a file, and what the reader asks when a file has two readings."""

import codecs
import datetime
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    ValidationError,
    field_serializer,
    field_validator,
)

from ..core.errors import InputError

NONE = "none"
"""Given in place of a column's name: the file has no such column."""

_NO_ENCODINGS = {"idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape"}
"""Python's codecs in which no file is saved."""

Scale = tuple[float, float]
DateOrder = Literal["dmy", "mdy"]
Names = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class Choices(BaseModel):
    """How to read a file. Where a field is null, the reader finds it. `none` says that there is no such column."""

    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"rating": "score", "scale": "1-10"}]})

    text: Names | None = Field(None, description="The columns to join into the review's text.")
    rating: str | None = None
    scale: tuple[FiniteFloat, FiniteFloat] | None = Field(None, description='As `[1, 10]` or `"1-10"`.')
    labels: Names | None = Field(None, description="The words of a worded scale, from worst to best.")
    subrating: Names | None = None
    date: str | None = None
    date_order: DateOrder | None = Field(None, description="Whether 03/04/2026 is day first or month first.")
    as_of: datetime.date | Literal["none"] | None = Field(
        None,
        description='The day of the export, for dates such as "3 months ago". `none` leaves them empty.',
    )
    state: str | None = None
    country: str | None = None
    item: str | None = None
    author: str | None = None
    id: str | None = None
    sheet: str | None = Field(None, description="A workbook's sheet, a zip's file or the key of a JSON list.")
    encoding: str | None = Field(None, description="A text file's encoding, such as `windows-1250` or `shift_jis`.")

    @field_validator("as_of", mode="before")
    @classmethod
    def _read_day(cls, value: Any) -> Any:
        if isinstance(value, datetime.datetime):
            return value.date()
        try:
            return value if value in (None, NONE) else datetime.date.fromisoformat(str(value))
        except ValueError:
            raise ValueError("give a date such as 2026-03-31") from None

    @field_serializer("as_of")
    def _write_day(self, value: datetime.date | str | None) -> str | None:
        """Answers are stored as JSON."""
        return str(value) if value else None

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, value: str | None) -> str | None:
        try:
            name = None if value is None else codecs.lookup(value).name
            "".encode(name or "ascii")  # refuses codecs such as zlib, which give no text
        except (LookupError, ValueError):
            name = "undefined"
        if name in _NO_ENCODINGS:
            raise ValueError("name an encoding such as utf-8, windows-1250, gbk or shift_jis")
        return name

    @field_validator("scale", mode="before")
    @classmethod
    def _split_scale(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        ends = re.fullmatch(r"\s*(-?\d+(?:\.\d+)?)\s*(?:-|–|to|,|\.\.)\s*(-?\d+(?:\.\d+)?)\s*", value)
        if not ends:
            raise ValueError("give the lowest and highest rating, such as 1-10")
        return ends.groups()

    @field_validator("scale")
    @classmethod
    def _check_scale(cls, value: Scale | None) -> Scale | None:
        if value and not -1e6 <= value[0] < value[1] <= 1e6:
            raise ValueError("give the lowest rating first and the highest second, such as 1-10")
        return value

    @classmethod
    def parse(cls, **given: Any) -> "Choices":
        with _explained():
            return cls(**given)

    @classmethod
    def from_json(cls, document: str) -> "Choices":
        with _explained():
            return cls.model_validate_json(document)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        option, reason = (*first["loc"], "columns")[0], first["msg"].removeprefix("Value error, ")
        raise InputError(f"The {option} option cannot be {first['input']!r:.80}: {reason}.") from error


class Question(BaseModel):
    option: str
    """The field of `Choices` that settles it."""
    question: str
    choices: list[str]

    def __str__(self) -> str:
        flag = "--" + self.option.replace("_", "-")
        return f"{self.question} Settle it with {flag} ({self.option} in the API): {', '.join(self.choices)}."


class Preview(BaseModel):
    """The first rows of a file, as text."""

    columns: list[str] = []
    rows: list[list[str | None]] = []


class AmbiguityError(InputError):
    """The file has more than one plausible reading."""

    def __init__(self, questions: list[Question], preview: Preview | None = None) -> None:
        super().__init__("\n".join(map(str, questions)))
        self.questions = questions
        self.preview = preview or Preview()


def ask(option: str, question: str, choices: list[str]) -> AmbiguityError:
    return AmbiguityError([Question(option=option, question=question, choices=choices)])


def show_scale(scale: Scale) -> str:
    return f"{scale[0]:g}-{scale[1]:g}"
