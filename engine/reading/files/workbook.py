"""Excel workbooks."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from itertools import islice
from typing import IO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ...core.errors import InputError, LimitError
from .. import limits, names
from ..choices import ask
from ..sheet import cell_text
from .broken_rows import Row
from .number_formats import Format, column_formats, column_number

Merge = tuple[tuple[int, int], tuple[int, int]]
"""The row and column of a merged range's first cell, and of its last."""

_CELL = re.compile(rb"""\br=["']([A-Z]{1,7})(\d{1,10})["'][^<>]*(?<!/)>""")
_SHARED = re.compile(rb"""\bt=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,10})<""")


def _pieces(archive: zipfile.ZipFile, name: str, end: bytes) -> Iterator[bytes]:
    """A member's XML, in pieces that stop at the end of an element."""
    rest = b""
    with archive.open(name) as member:
        while chunk := member.read(1 << 22):
            piece, mark, rest = (rest + chunk).rpartition(end)
            if len(rest) > 4 * limits.MAX_ROW_CHARACTERS:
                raise LimitError(
                    f"A row of the workbook is past the limit of {limits.MAX_ROW_CHARACTERS:,} characters. Shorten it."
                )
            yield piece + mark
    yield rest


def check_workbook(archive: zipfile.ZipFile) -> None:
    """Refuse a workbook that would fill memory: calamine allocates empty cells too, and copies shared text to each."""
    lengths: list[int] = []
    for name in archive.namelist():
        if name.lower().endswith("sharedstrings.xml"):
            for piece in _pieces(archive, name, b"si>"):
                lengths += map(len, re.split(rb"</(?:\w+:)?si>", piece)[:-1])
                _check_cells(len(lengths))
    size = 0
    for name in archive.namelist():
        if re.search(r"worksheets/[^/]+$", name):
            width = height = 0
            for piece in _pieces(archive, name, b"row>"):
                cells = _CELL.findall(piece)
                width = max([width, *map(column_number, {letters for letters, _ in cells})])
                height = max([height, *map(int, {row for _, row in cells})])
                size += sum(lengths[at] for at in map(int, _SHARED.findall(piece)) if at < len(lengths))
                limits.check_columns(width)
                limits.check_bytes(size)
                _check_cells(width * height)


def _check_cells(count: int) -> None:
    if count > limits.MAX_WORKBOOK_CELLS:
        raise LimitError(f"A sheet spans more than the limit of {limits.MAX_WORKBOOK_CELLS:,} cells. Save it as CSV.")


def _shown(value: object, form: Format) -> str:
    if form == "percent" and type(value) in (int, float):
        return f"{100 * value:.12g}%"  # type: ignore[operator]
    return f"{value:%Y-%m}" if form == "month" and isinstance(value, date) else cell_text(value) or ""


def _rows(sheet: CalamineSheet, formats: dict[int, Format], merges: list[Merge]) -> Iterator[Row]:
    """A merged cell's value is on each of its rows, except those that hold nothing else."""
    if sheet.start is None:
        return
    left, width = sheet.start[1], sheet.width
    formats = {column - left: form for column, form in formats.items() if 0 <= column - left < width}
    starting = defaultdict(list)
    for (top, column), (bottom, _) in merges:
        if bottom > top and 0 <= column - left < width:
            starting[top].append((column - left, bottom))
    merged: dict[int, tuple[str, int]] = {}
    for number, whole in enumerate(sheet.iter_rows()):
        values = whole[-width:]
        row = [cell_text(value) or "" for value in values]
        if not any(row):
            yield []
            continue
        for at, form in formats.items():
            row[at] = _shown(values[at], form)
        merged.update((at, (row[at], bottom)) for at, bottom in starting.get(number, ()))
        for at, (cell, bottom) in merged.items():
            if number <= bottom and not row[at]:
                row[at] = cell
        yield row


def _likeness(sheet: CalamineSheet) -> int:
    """How much a sheet looks like a table of reviews."""
    head = list(islice(filter(None, _rows(sheet, {}, [])), 30))
    roles = (names.BODY, names.RATING)
    named = max(
        (sum(any(role.match(cell) == names.EXACT for cell in row) for role in roles) for row in head[:-1]), default=0
    )
    return 2 * named + (len(head) > 1 and sheet.width > 1) if head else -1


def workbook_rows(file: IO[bytes], wanted: str | None, notes: list[str]) -> Iterator[Row]:
    try:
        with CalamineWorkbook.from_filelike(file) as book:
            shown = [
                sheet.name
                for sheet in book.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
            ]
            if wanted in book.sheet_names:
                shown = [wanted]
            elif len(shown) > 1:
                likeness = {name: _likeness(book.get_sheet_by_name(name, load_merged_cells=False)) for name in shown}
                shown = [name for name in shown if likeness[name] == max(likeness.values())]
                if len(shown) > 1 or wanted:
                    raise ask("sheet", "Which sheet of the workbook holds the reviews?", list(likeness))
                notes.append(f"Of the workbook's {len(likeness)} sheets, only {shown[0]!r} was read.")
            if not shown:
                return iter([])
            sheet = book.get_sheet_by_name(shown[0], load_merged_cells=True)
    except CalamineError as error:
        raise InputError(
            f"The workbook cannot be read ({error}). Save it again as XLSX or CSV, without a password."
        ) from error
    formats = {}
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            formats = column_formats(archive, sheet.name)
    return _rows(sheet, formats, sheet.merged_cell_ranges)
