"""The options that say how to read a file, for every command that reads one."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import typer

Command = TypeVar("Command", bound=Callable[..., None])

OPTIONS: dict[str, tuple[type, str, str]] = {
    "text": (list[str], "COL", "A column of review text. Repeat to join several."),
    "rating": (str, "COL", "The column of overall ratings, or none."),
    "scale": (str, "LOW-HIGH", "The rating scale, such as 1-10."),
    "labels": (list[str], "WORDS", "A worded scale, worst first: bad,fine,good."),
    "subrating": (list[str], "COL", "A column of sub-ratings, or none. Repeatable."),
    "date": (str, "COL", "The column of dates, or none."),
    "date_order": (str, "dmy|mdy", "Whether 03/04/2026 is day or month first."),
    "as_of": (str, "DATE", 'The day of the export, for dates such as "3 months ago".'),
    "state": (str, "COL", "The column of US states or addresses, or none."),
    "country": (str, "COL", "The column of countries, by name or code, or none."),
    "item": (str, "COL", "The column of what was reviewed, or none."),
    "author": (str, "COL", "The column of who wrote the review, or none."),
    "id": (str, "COL", "The column of review ids, or none."),
    "sheet": (str, "NAME", "A workbook's sheet, a zip's file or a JSON list's key."),
    "encoding": (str, "NAME", "A text file's encoding, such as windows-1250 or shift_jis."),
}
"""Each option's type, placeholder and help, by its keyword in `read_reviews`."""


def column_options(*names: str) -> Callable[[Command], Command]:
    """Add these options, or all of them, to a command. It receives them in its last parameter, `**columns`."""

    def add(command: Command) -> Command:
        signature = inspect.signature(command)
        own = list(signature.parameters.values())[:-1]
        # Typer builds a command's options from its signature.
        command.__signature__ = signature.replace(  # type: ignore[attr-defined]
            parameters=[*own, *map(_parameter, names or OPTIONS)]
        )
        return command

    return add


def _parameter(name: str) -> inspect.Parameter:
    kind, placeholder, meaning = OPTIONS[name]
    option = typer.Option("--" + name.replace("_", "-"), metavar=placeholder, help=meaning)
    annotation: Any = Annotated[kind | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
