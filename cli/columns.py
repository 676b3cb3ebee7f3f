"""The options that say how to read a file. Each is named after its keyword in `read_reviews`."""

from typing import Annotated

import typer


def _column(flag: str, meaning: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(flag, metavar="COL", help=meaning)
    return option


Text = Annotated[list[str] | None, _column("--text", "A column of review text. Repeat to join several.")]
Rating = Annotated[str | None, _column("--rating", "The column of overall ratings, or none.")]
Scale = Annotated[str | None, typer.Option("--scale", metavar="LOW-HIGH", help="The rating scale, such as 1-10.")]
Labels = Annotated[
    list[str] | None, typer.Option("--labels", metavar="WORDS", help="A worded scale, worst first: bad,fine,good.")
]
Subrating = Annotated[list[str] | None, _column("--subrating", "A column of sub-ratings, or none. Repeatable.")]
Date = Annotated[str | None, _column("--date", "The column of dates, or none.")]
DateOrder = Annotated[
    str | None, typer.Option("--date-order", metavar="dmy|mdy", help="Whether 03/04/2026 is day or month first.")
]
State = Annotated[str | None, _column("--state", "The column of US states or addresses, or none.")]
Item = Annotated[str | None, _column("--item", "The column of what was reviewed, or none.")]
Author = Annotated[str | None, _column("--author", "The column of who wrote the review, or none.")]
Id = Annotated[str | None, _column("--id", "The column of review ids, or none.")]
Sheet = Annotated[
    str | None, typer.Option("--sheet", metavar="NAME", help="A workbook's sheet, a zip's file or a JSON list's key.")
]
