"""Rows of delimited text that a line break outside quotes has split."""

from collections.abc import Callable, Iterator, Sequence

from ...core.formats import first_ten

Row = list[str]
Numbered = tuple[int, Row]

_MOST_LINES = 200


def _joined(lines: Sequence[Numbered]) -> Row:
    row = list(lines[0][1])
    for _, (rest, *cells) in lines[1:]:
        row[-1:] = [f"{row[-1]}\n{rest}", *cells]
    return row


def mend_rows(rows: Iterator[Numbered], width: int, fit: Callable[[Row], int], notes: list[str]) -> Iterator[Numbered]:
    """Join the lines that are better as one row than apart, and name the short rows that remain.

    `fit` scores how well a row's cells suit their columns. A short row alone proves nothing, since some programs
    leave out a row's last cells when they are empty.
    """
    joined: list[int] = []
    short: list[int] = []

    def settle(lines: list[Numbered]) -> list[Numbered]:
        if len(lines) > 1 and len(row := _joined(lines)) == width and fit(row) > sum(fit(line) for _, line in lines):
            joined.append(lines[0][0])
            return [(lines[0][0], row)]
        short.extend(number for number, line in lines if len(line) < width)
        return lines

    held: list[Numbered] = []  # Lines that have no more cells together than one row has.
    cells = 1
    for line in rows:
        count = len(line[1])
        if len(held) == 1 and cells >= width <= count:  # The usual case: one whole row after another.
            yield held[0]
            held[0], cells = line, count
        elif held and (count >= width or cells + count - 1 > width or len(held) >= _MOST_LINES):
            yield from settle(held)
            held, cells = [line], count
        else:
            held.append(line)
            cells += count - 1
    # What follows the last whole row is more likely a footer than the end of its review.
    if held and len(held[0][1]) >= width:
        yield held.pop(0)
    yield from settle(held)
    if joined:
        notes.append(
            f"A line break outside quotes had split these rows, which were put together: row {first_ten(joined)}."
        )
    if short:
        notes.append(
            f"These rows have fewer cells than the header: row {first_ten(short)}. "
            "If a line break or an unclosed quote has split a review there, put its text in quotes."
        )
