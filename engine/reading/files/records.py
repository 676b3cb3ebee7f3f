"""JSON, JSON Lines and Python dicts. Nested fields become columns with dotted names."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any, TextIO

from ...core.errors import InputError, LimitError
from .. import limits, names
from ..choices import ask
from ..sheet import BATCH_CHARACTERS, BATCH_ROWS, Sheet, cell_text, strings, tidy_name
from .rows import load_rows

NOT_A_RECORD = "not a JSON object"

_DECODER = json.JSONDecoder(parse_int=str, parse_float=lambda number: number.removesuffix(".0"), strict=False)
_BETWEEN = re.compile(r"[\s,]*")
_WINDOW = 1 << 20

Flat = dict[str, str | None]


class _Unreadable(str):
    """A line that is not JSON."""


def _flatten(value: Any, path: str, into: Flat, depth: int) -> None:
    if not isinstance(value, dict | list | tuple):
        if value is not None:
            into[path] = cell_text(value)
    elif depth > limits.MAX_DEPTH:
        raise limits.too_deep()
    elif isinstance(value, dict):
        for key, inner in value.items():
            name = f"{path}.{key}" if path else str(key)
            if type(inner) is str or (inner is None and not path):
                into[name] = inner
            else:
                _flatten(inner, name, into, depth + 1)
    elif value:
        _flatten_list(list(value), path, into, depth)


def _flatten_list(values: list[Any], path: str, into: Flat, depth: int) -> None:
    if all(isinstance(value, dict) and value.keys() in ({"name", "value"}, {"name", "rating"}) for value in values):
        _flatten({value["name"]: value.get("value", value.get("rating")) for value in values}, path, into, depth + 1)
        return
    gathered: dict[str, list[str]] = {}
    for value in values:
        flat: Flat = {}
        _flatten(value, path, flat, depth + 1)
        for name, cell in flat.items():
            if cell:
                gathered.setdefault(name, []).append(cell)
    into.update({name: "\n".join(cells) for name, cells in gathered.items()})


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _review_list(record: dict[str, Any]) -> str | None:
    """The key under which a place, or a page of an API's answers, lists reviews."""
    for key in ("reviews", "Reviews"):
        if isinstance(record.get(key), list):
            return key
    for key in ("data", "results", "items", "records"):
        if _is_records(record.get(key)) and _mentions_text(record[key][0]):
            return None if _mentions_text({k: v for k, v in record.items() if k != key}) else key
    return None


def _reviews_in(record: Any) -> Iterator[Any]:
    """A record itself, or the reviews that it lists, each with the fields of what it reviews."""
    key = _review_list(record) if isinstance(record, dict) else None
    if key is None or (record[key] and not _is_records(record[key])):
        yield record
        return
    parent = {name: value for name, value in record.items() if name != key}
    for review in record[key]:
        yield {**review, "place": parent} if isinstance(review, dict) and "place" not in review else review


def load_records(sheet: Sheet, records: Iterable[Any]) -> None:
    records = iter(records)
    head = list(islice(records, 1))
    if head and isinstance(head[0], list | tuple):
        rows = (row if isinstance(row, list | tuple) else [row] for row in chain(head, records))
        load_rows(sheet, ([cell_text(value) or "" for value in row] for row in rows))
        return
    plain = bool(head) and type(head[0]) is str
    numbered = enumerate(chain.from_iterable(map(_reviews_in, chain(head, records))), 1)
    while True:
        numbers, flats, size = [], [], 0
        faults: list[str | None] = []
        keys: Flat = {}
        for number, record in islice(numbered, BATCH_ROWS):
            flat: Flat = {}
            readable = isinstance(record, dict) or plain
            _flatten(record, "" if isinstance(record, dict) else "text" if plain else "unread", flat, 1)
            keys.update(flat)
            limits.check_columns(len(keys))
            numbers.append(number)
            flats.append(flat)
            faults.append(None if readable else NOT_A_RECORD)
            size += sum(map(len, filter(None, flat.values())))
            if size > BATCH_CHARACTERS:
                break
        if not flats:
            return
        columns: dict[str, Any] = {}
        for key in keys:
            name = tidy_name(key) or "column"
            column = strings([flat.get(key) for flat in flats], name)
            columns[name] = columns[name].fill_null(column) if name in columns else column
        sheet.add(numbers, faults, columns.values())


def _values(text: TextIO) -> Iterator[Any]:
    """The items of a top-level list, or else the top-level values, holding only one in memory."""
    window, at, lines = text.read(_WINDOW), 0, 0
    in_list = window.lstrip().startswith("[")
    at = window.index("[") + 1 if in_list else 0
    was_list = in_list
    while True:
        at = _BETWEEN.match(window, at).end()  # type: ignore[union-attr]
        if was_list and window[at : at + 1] == ("]" if in_list else "["):
            in_list, at = not in_list, at + 1
            continue
        try:
            value, end = _DECODER.raw_decode(window, at)
        except json.JSONDecodeError as error:
            if len(window) - at > limits.MAX_DOCUMENT_CHARACTERS:
                raise LimitError(
                    "A single JSON object is past the limit of 256 MB. Export the reviews as a list or as JSON Lines."
                ) from error
            cut_short = error.pos > len(window) - 16 or error.msg.startswith("Unterminated")
            if cut_short and (more := text.read(max(_WINDOW, len(window) - at))):
                lines += window.count("\n", 0, at)
                window, at = window[at:] + more, 0
                continue
            if at == len(window) and not in_list:
                return
            problem = (
                "it ends too soon" if cut_short and error.pos >= len(window) else error.msg.removesuffix(" at").lower()
            )
            raise InputError(
                f"The JSON is not valid at line {lines + error.lineno}: {problem}. Export it again."
            ) from error
        at = end
        yield value


def _lines(text: TextIO) -> Iterator[Any]:
    number = 0
    while line := text.readline(limits.MAX_ROW_CHARACTERS + 1):
        number += 1
        limits.check_row_length(len(line), number)
        limits.check_rows(number // 2)  # Bounds a file of blank lines, and allows for one after each record.
        if line := line.strip():
            try:
                yield _DECODER.decode(line.removesuffix(","))
            except json.JSONDecodeError:
                yield _Unreadable(line)


def _lists(value: Any, path: str, depth: int) -> Iterator[tuple[str, list[Any]]]:
    if depth > limits.MAX_DEPTH:
        raise limits.too_deep()
    if _is_records(value):
        yield path, value
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _lists(inner, f"{path}.{key}" if path else key, depth + 1)


def unwrap(document: Mapping[str, Any], wanted: str | None) -> Iterable[Any]:
    """The reviews in a single object: a list under a key, one of pandas' layouts, or the object itself."""
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]
    lists = dict(_lists(document, "", 1))
    has_text = any(names.BODY.match(str(key)) == names.EXACT and isinstance(v, str) for key, v in document.items())
    if wanted in lists:
        return lists[wanted]
    if lists and not has_text:
        likeness = {
            path: (bool(names.words(path) & names.REVIEW), _mentions_text(rows[0])) for path, rows in lists.items()
        }
        best = [path for path in lists if likeness[path] == max(likeness.values())]
        if len(best) > 1:
            raise ask("sheet", "Which list in the JSON holds the reviews?", best)
        return lists[best[0]]
    if values and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if values and all(isinstance(value, dict) for value in values):
        if all(str(key).isdigit() for key in values[0]):
            return [{name: column.get(row) for name, column in document.items()} for row in values[0]]
        if len(values) == 1 and all(isinstance(inner, dict) for inner in values[0].values()):
            return unwrap(values[0], wanted)
        return [{"id": key, **record} for key, record in document.items()]
    return [document]


def _mentions_text(record: dict[str, Any]) -> bool:
    flat: Flat = {}
    _flatten(record, "", flat, 1)
    return any(names.BODY.match(name) for name in flat)


def load_json(sheet: Sheet, text: TextIO, wanted: str | None) -> None:
    try:
        starts = [line.strip() for line in text.read(_WINDOW).split("\n") if line.strip()][:2]
        text.seek(0)
        if len(starts) == 2 and starts[0].startswith("{") and starts[0].endswith("}") and "}{" not in starts[0]:
            load_records(sheet, _lines(text))
            return
        values = _values(text)
        head = list(islice(values, 2))
        single = len(head) == 1 and starts[0].startswith("{")
        load_records(sheet, unwrap(head[0], wanted) if single else chain(head, values))
    except RecursionError as error:
        raise limits.too_deep() from error
