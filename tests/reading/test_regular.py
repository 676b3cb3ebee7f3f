"""Polars splits well-formed blocks of a CSV file. The csv module must have read every such file alike."""

import io
import random

import polars as pl
import pytest

from whystars import read_reviews
from whystars.engine.core.errors import InputError
from whystars.engine.reading.files import delimited, regular, rows, sources

CELLS = [
    "Good bed",
    '"Clean, quiet"',
    '"Two\nlines"',
    '"Say ""hi"""',
    "",
    '""',
    " café ",
    '"a\r\nb"',
    "x^y",
    "#1",
    "NA",
]
ODD_LINES = [
    "",
    ",,",
    "id,rating,text",
    "Total,4,",
    "7,4",
    "the end of a text",
    "7,4,Good,and more",
    '7,4,"Never closed',
    '7,4,A 5" screen',
    '7,4, "Spaced, quoted"',
    '7,4,"Not closed\n8,2,Closed later"',
    "7,4,Old Mac\r8,2,line end",
]


def none(text, *_):
    text.seek(0)
    return []


def loaded(content, encoding):
    with sources.open_sheet(io.BytesIO(content.encode(encoding)), encoding=encoding) as sheet:
        table = pl.concat(batch.cells.with_columns(batch.rows, batch.faults) for batch in sheet.batches())
        return table.rows(), sheet.notes


@pytest.mark.parametrize("odd", [None, *ODD_LINES])
def test_both_ways_read_alike(odd, monkeypatch):
    rng, tables = random.Random(odd), []

    def counted(*arguments):
        for table in regular.regular_blocks(*arguments):
            tables.append(table)
            yield table

    monkeypatch.setattr(rows, "BATCH_ROWS", 40)
    for at in (1, 120, 121, 122, 151):
        lines = ["id,rating,text", *(f"{n},{rng.randint(1, 5)},{rng.choice(CELLS)}" for n in range(150))]
        lines[at:at] = [] if odd is None else [odd]
        end, encoding = rng.choice(["\n", "\r\n"]), rng.choice(["utf-8", "utf-8-sig", "cp1252", "gbk"])
        content = end.join(lines) + end * rng.randrange(3)
        # The first block ends with row 120, so an odd line comes before, at and after a block's end.
        monkeypatch.setattr(regular, "BLOCK_BYTES", rng.choice([len(end.join(lines[:121]).encode(encoding)), 300]))
        monkeypatch.setattr(delimited, "regular_blocks", counted)
        quickly = loaded(content, encoding)
        monkeypatch.setattr(delimited, "regular_blocks", none)
        assert quickly == loaded(content, encoding), at
    assert tables


def test_a_byte_that_is_not_utf8_is_refused():
    content = b"id,rating,text\n" + b"1,5,A fine room and a good bed\n" * 9000 + b"2,4,Caf\xe9\n"
    with pytest.raises(InputError, match="not all utf-8"):
        read_reviews(io.BytesIO(content), encoding="utf-8")
