"""What the commands that print a report share."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from ..engine.core.report import Estimate

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `whystars fit` wrote.")]
Json = Annotated[bool, typer.Option("--json", help="Print the whole report as JSON.")]


def plain(text: str) -> str:
    """Names come from users' files, and a terminal would obey their control characters."""
    return "".join(character if character.isprintable() else " " for character in text)


def show(header: Sequence[str], rows: Iterable[Sequence["str | float | Estimate | None"]]) -> None:
    def cell(value: "str | float | Estimate | None") -> str:
        if value is None:
            return "-"
        if isinstance(value, float):
            return f"{value:.3f}"
        if isinstance(value, str | int):
            return plain(str(value))
        return f"{value.value:.3f} ({value.low:.2f} to {value.high:.2f})"

    lines = [list(header), *([cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print(*("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines), sep="\n", end="\n\n")
