"""What the commands that print a report share: their options, and lines and tables for a terminal."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer
from rich.cells import cell_len

from ..engine.core.errors import InputError
from ..engine.core.formats import number

if TYPE_CHECKING:
    from ..engine.core.report import Estimate
    from ..engine.result.fit import Fit

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `whystars fit` wrote.")]
Json = Annotated[bool, typer.Option("--json", help="Print the whole report as JSON.")]
Encoder = Annotated[
    str | None,
    typer.Option(metavar="NAME|FOLDER|none", help="The sentence encoder of the model aspects. none reads words alone."),
]
Languages = Annotated[
    list[str] | None, typer.Option(metavar="CODE", help="Only reviews in this language, such as de. Repeatable.")
]
Where = Annotated[
    list[str] | None,
    typer.Option(metavar="FILTER=VALUE", help="Only reviews that pass a filter, such as source=a.csv. Repeatable."),
]
Cell: TypeAlias = "str | float | Estimate | None"


def load_filtered(folder: Path, languages: list[str] | None, where: list[str] | None) -> "Fit":
    from ..engine.result.filters import BOUNDS, LISTS, Filters, is_filter
    from ..engine.result.storage import load

    pairs = [(name, value) for name, _, value in (given.partition("=") for given in where or ())]
    if unknown := [name for name, _ in pairs if not is_filter(name)]:
        raise InputError(f"There is no filter {unknown[0]!r}. Choose from: {', '.join([*BOUNDS, *LISTS])}, extra:NAME.")
    filters = Filters.from_query([*pairs, *(("language", language) for language in languages or ())])
    fit = filters.apply(load(folder, with_vectors=False))
    if filters and fit.reviews.is_empty():
        raise InputError(f"No review is {filters.describe()}. Change the filters, or leave them out.")
    return fit


def print_lines(*lines: str) -> None:
    print(*map(_printable, lines), sep="\n")


def print_table(header: Sequence[str], rows: Iterable[Sequence[Cell]], align_right: bool = False) -> None:
    """Print a table and a blank line. With `align_right`, only the first column stays on the left."""
    lines = [[_printable(_cell_text(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def padded(column: int, text: str) -> str:
        padding = " " * (widths[column] - cell_len(text))
        return padding + text if align_right and column else text + padding

    for line in lines:
        print("  ".join(padded(column, text) for column, text in enumerate(line)).rstrip())
    print()


def _cell_text(cell: Cell) -> str:
    if isinstance(cell, str | int):
        return str(cell)
    if cell is None or isinstance(cell, float):
        return number(cell, 3)
    return f"{number(cell.value, 3)} ({number(cell.low, 3)} to {number(cell.high, 3)})"


def _printable(text: str) -> str:
    """Names come from users' files, and a terminal would obey their control characters."""
    return "".join(character if character.isprintable() else " " for character in text)
