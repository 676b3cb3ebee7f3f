"""What an XLSX sheet's number formats say about its columns. calamine gives the values alone."""

import re
import zipfile
from collections import Counter, defaultdict
from typing import Literal
from xml.etree import ElementTree

Format = Literal["percent", "month"]
"""A percent cell holds 0.8 and shows 80%. A month cell holds a day and shows Mar-25."""

_BUILT_IN = {"9": "0%", "10": "0.00%", "17": "mmm-yy"}
_LITERALS = r'"[^"]*"|[\\_*].|\[[^\]]*\]'
_NUMBER_CELL = re.compile(rb"""<(?:\w+:)?c\b(?![^<>]*\bt=["'][sibe])([^<>]*)(?<!/)>""")
_HEAD_BYTES = 1 << 20
_MOST_BYTES = 1 << 24


def _elements(archive: zipfile.ZipFile, name: str, path: str) -> list[ElementTree.Element]:
    with archive.open(name) as member:
        return ElementTree.fromstring(member.read(_MOST_BYTES)).findall(path)


def _format(code: str) -> Format | None:
    code = re.sub(_LITERALS, "", code[:255].lower())
    return "percent" if "%" in code else "month" if set(code) & set("ymdh") == set("ym") else None


def _styles(archive: zipfile.ZipFile) -> dict[int, Format | None]:
    custom = _elements(archive, "xl/styles.xml", "{*}numFmts/{*}numFmt")
    codes = _BUILT_IN | {each.get("numFmtId", ""): each.get("formatCode", "") for each in custom}
    styles = _elements(archive, "xl/styles.xml", "{*}cellXfs/{*}xf")
    return {at: _format(codes.get(style.get("numFmtId", ""), "")) for at, style in enumerate(styles)}


def _sheet_path(archive: zipfile.ZipFile, name: str) -> str:
    sheets = {each.get("name"): each for each in _elements(archive, "xl/workbook.xml", "{*}sheets/{*}sheet")}
    link = [value for key, value in sheets[name].items() if key.endswith("}id")][0]  # noqa: RUF015
    targets = {each.get("Id"): each.attrib["Target"] for each in _elements(archive, "xl/_rels/workbook.xml.rels", "*")}
    return "xl/" + targets[link].removeprefix("/").removeprefix("xl/")


def column_number(letters: bytes) -> int:
    """From 1, for A."""
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def column_formats(archive: zipfile.ZipFile, sheet: str) -> dict[int, Format]:
    """The format of most of the numbers at the top of each column, by the column's position from 0."""
    try:
        styles = _styles(archive)
        if not any(styles.values()):
            return {}
        with archive.open(_sheet_path(archive, sheet)) as member:
            head = member.read(_HEAD_BYTES)
    except (LookupError, ElementTree.ParseError):  # Styles are optional, and the values can be read without them.
        return {}
    seen: dict[int, Counter[Format | None]] = defaultdict(Counter)
    for attributes in _NUMBER_CELL.findall(head):
        if place := re.search(rb"""\br=["']([A-Z]{1,3})""", attributes):
            style = re.search(rb"""\bs=["'](\d{1,9})""", attributes)
            seen[column_number(place[1]) - 1][styles.get(int(style[1]) if style else 0)] += 1
    return {column: usual for column, counts in seen.items() if (usual := counts.most_common(1)[0][0])}
