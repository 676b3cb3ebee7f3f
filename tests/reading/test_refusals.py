"""Files that cannot be read get one message. Bombs get it without using much memory."""

import gzip
import io
import subprocess
import sys
import zipfile

import polars as pl
import pyarrow.parquet
import pytest
import xlsxwriter

from support.outside.crowds import CAPPED, dictionary_parquet
from whystars.engine.core.errors import InputError, LimitError
from whystars.engine.reading import limits, read_reviews

CLEAN = b"text,rating\nFine.,4\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no rows"),
        (b"text,rating\n", "no rows"),
        (b"[]", "no rows"),
        (b"price,count\n1,2\n", "No column holds review text"),
        (b"rating,reply\n1,We are sorry to hear that.\n", "No column holds review text"),
        (b"text,rating,reply\n,1,We are sorry to hear that.\n", "No row could be imported"),
        (b'[{"text": "Fine."},\n{"text": ', "not valid at line 2"),
        (b'[{"text": "Fine."}', "ends too soon"),
        (b"%PDF-1.7\n", "not a table"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "Use CSV"),
        (gzip.compress(CLEAN)[:-9], "damaged"),
        (b"PK\x03\x04 cut", "damaged"),
        (b"PAR1 cut", "damaged"),
        (b"\xd0\xcf\x11\xe0 cut", "workbook cannot be read"),
        (gzip.compress(gzip.compress(gzip.compress(gzip.compress(CLEAN)))), "Unpack it"),
        (b"a," * 501 + b"text\n", "500 columns"),
        (b'{"text": "a", "b": ' + b"[" * 21 + b"]" * 21 + b"}", "20 levels"),
        (b"[" * 100_000, "20 levels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_clear_message(content, message):
    with pytest.raises(InputError, match=message):
        read_reviews(io.BytesIO(content))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"text": "body"}, "no column 'body'.*text, rating"), ({"scale": "5-1"}, "lowest"), ({"date_order": "x"}, "dmy")],
)
def test_a_wrong_option(options, message):
    with pytest.raises(InputError, match=message):
        read_reviews(io.BytesIO(CLEAN), **options)


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="cannot be opened"):
        read_reviews(tmp_path / "absent.csv")


def test_too_many_rows(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    with pytest.raises(LimitError, match="2 rows"):
        read_reviews([{"text": "Fine."}] * 3)


def gzip_bomb(path):
    path.write_bytes(gzip.compress(b"a" * 2**24) * 130)


def endless_line(path):
    path.write_bytes(gzip.compress(b"," * 2**24) * 3)


def zip_bomb(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a.csv", CLEAN)
        archive.getinfo("a.csv").file_size = 2**32


def sparse_workbook(path):
    with xlsxwriter.Workbook(path) as book:
        page = book.add_worksheet()
        page.write(0, 0, "text")
        page.write(1_000_000, 400, "far")


def repeated_text_workbook(path):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet().write_column(0, 0, ["a" * 32_000] * 70_000)


def repeated_text_parquet(path):
    pl.select(text=pl.repeat("a" * 1_000_000, 10_000, dtype=pl.Categorical)).write_parquet(path)


def nested_dictionary_parquet(path):
    dictionary_parquet(
        path, lambda texts: pyarrow.ListArray.from_arrays([0, 40_000], pyarrow.StructArray.from_arrays([texts], ["a"]))
    )


def empty_cells_parquet(path):
    nothing = pyarrow.nulls(4_000_000, pyarrow.string())
    pyarrow.parquet.write_table(pyarrow.table({f"text{at}": nothing for at in range(8)}), path)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
@pytest.mark.parametrize(
    "write",
    [
        gzip_bomb,
        endless_line,
        zip_bomb,
        sparse_workbook,
        repeated_text_workbook,
        repeated_text_parquet,
        dictionary_parquet,
        nested_dictionary_parquet,
        empty_cells_parquet,
    ],
)
def test_bombs_are_refused_under_a_memory_cap(write, tmp_path):
    write(tmp_path / "bomb")
    result = subprocess.run([sys.executable, "-c", CAPPED, "check", tmp_path / "bomb"], capture_output=True, text=True)
    assert result.returncode == 2, result.stderr
    assert "the limit of" in result.stderr
