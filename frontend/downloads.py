"""Tables and other files as answers that a browser saves."""

from typing import Any, Literal

import polars as pl
from fastapi import Response

from ..engine.core.report import Report
from ..engine.export.spreadsheets import file_name, to_csv, to_xlsx

Format = Literal["csv", "xlsx"]
MEDIA_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "zip": "application/zip",
    "html": "text/html",
}


def table_file(report: Report, table: str, format: Format, *title: str) -> Response:
    return frame_file(report.to_polars(table), table, format, *title)


def frame_file(frame: pl.DataFrame, table: str, format: Format, *title: str) -> Response:
    frame = _one_number_a_cell(frame)
    data = to_csv(frame) if format == "csv" else to_xlsx({table: frame})
    return attachment(data, *dict.fromkeys([*title[:1], table, *title[1:]]), suffix=format)


def _one_number_a_cell(frame: pl.DataFrame) -> pl.DataFrame:
    """A series of numbers, such as a trace, gets a row for each of them, counted in a column `step`."""
    series = [name for name, kind in frame.schema.items() if kind == pl.List(pl.Float64)]
    if len(series) != 1:
        return frame
    steps = pl.int_ranges(1, pl.col(series[0]).list.len() + 1)
    return frame.select(pl.exclude(series), steps.alias("step"), *series).explode("step", *series)


def table_route(kind: type[Report]) -> dict[str, Any]:
    return SPREADSHEET | {"description": f"One whole table: {', '.join(kind.table_names())}."}


def attachment(data: bytes | str, *title: str, suffix: str) -> Response:
    disposition = f'attachment; filename="{file_name(*title, suffix=suffix)}"'
    return Response(data, headers={"Content-Disposition": disposition}, media_type=MEDIA_TYPES[suffix])


def file_route(*suffixes: str) -> dict[str, Any]:
    """The route options that describe an `attachment`."""
    content: dict[str, Any] = {MEDIA_TYPES[suffix]: {} for suffix in suffixes}
    return {"response_class": Response, "responses": {200: {"content": content}}}


SPREADSHEET = file_route("csv", "xlsx")
