"""Rows of delimited text that a line break outside quotes has split."""

from collections.abc import Callable, Iterator, Sequence

Row = list[str]
Numbered = tuple[int, Row]

_MOST_LINES = 200


def _joined(lines: Sequence[Numbered]) -> Row:
    row = list(lines[0][1])
    for _, (rest, *cells) in lines[1:]:
        row[-1:] = [f"{row[-1]}\n{rest}", *cells]
    return row


def _groups(rows: Iterator[Numbered], width: int) -> Iterator[list[Numbered]]:
    """Runs of lines that have no more cells together than one row has."""
    group: list[Numbered] = []
    cells = 0
    for line in rows:
        count = len(line[1])
        if group and (count >= width or cells + count - 1 > width or len(group) >= _MOST_LINES):
            yield group
            group = []
        cells = cells + count - 1 if group else count
        group.append(line)
    # What follows the last whole row is more likely a footer than the end of its review.
    if group and len(group[0][1]) >= width:
        yield group[:1]
        yield from ([line] for line in group[1:])
    elif group:
        yield group


def _describe(numbers: list[int]) -> str:
    more = f" and {len(numbers) - 10:,} more" if len(numbers) > 10 else ""
    return f"row {', '.join(map(str, numbers[:10]))}{more}"


def mend_rows(rows: Iterator[Numbered], width: int, fit: Callable[[Row], int], notes: list[str]) -> Iterator[Numbered]:
    """Join the lines that are better as one row than apart, and name the short rows that remain.

    `fit` scores how well a row's cells suit their columns. A short row alone proves nothing, since some programs
    leave out a row's last cells when they are empty.
    """
    joined, short = [], []
    for group in _groups(rows, width):
        if len(group) > 1 and len(row := _joined(group)) == width and fit(row) > sum(fit(line) for _, line in group):
            joined.append(group[0][0])
            yield group[0][0], row
            continue
        for line in group:
            if len(line[1]) < width:
                short.append(line[0])
            yield line
    if joined:
        notes.append(f"A line break outside quotes had split these rows, which were put together: {_describe(joined)}.")
    if short:
        notes.append(
            f"These rows have fewer cells than the header: {_describe(short)}. "
            "If a line break or an unclosed quote has split a review there, put its text in quotes."
        )
