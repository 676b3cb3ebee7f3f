"""Rows that are one review, dates that cannot be true, and the reader's use of the disk."""

import io
import subprocess
import sys
from datetime import date, timedelta

import polars as pl
import pyarrow.parquet
import pytest

from support.files import read
from whystars.engine.core.errors import InputError, LimitError
from whystars.engine.reading import limits, read_reviews
from whystars.engine.reading.files import parquet
from whystars.engine.reading.files import rows as file_rows

KILLED_WHILE_READING = """
import gzip, io, os, signal
from whystars.engine.reading import sheet
from whystars.engine.reading.files import sources
sheet.HELD_BYTES = 0
with sources.open_sheet(io.BytesIO(gzip.compress(b"text,rating\\nFine.,4\\n"))):
    os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_scrapers_repeated_pages_count_once(monkeypatch):
    monkeypatch.setattr(file_rows, "BATCH_ROWS", 3)
    rows = [f"2025-03-0{n + 1},guest {n},4,The pool was filthy.,{page}\n" for page in range(3) for n in range(4)]
    reviews = read("date,author,rating,text,page\n" + "".join(rows))
    assert reviews.table["author"].to_list() == ["guest 0", "guest 1", "guest 2", "guest 3"]
    assert (reviews.report.rows, reviews.report.imported, reviews.report.repeats) == (12, 12, 8)
    assert "8 were such repeats" in reviews.report.notes[-1]


@pytest.mark.parametrize("author", ["", "Anonymous", "Amazon Customer"])
def test_unnamed_people_can_write_the_same_few_words_on_one_day(author):
    assert len(read("date,author,rating,text\n" + f"2025-03-01,{author},5,Great!\n" * 2)) == 2


def test_impossible_dates_are_left_empty_with_a_note():
    today = date.today()
    days = [today, "2062-03-01", "1970-01-01", today + timedelta(30), "1998-05-06"]
    reviews = read("text,date\n" + "".join(f"Fine.,{day}\n" for day in days))
    assert reviews.table["date"].to_list() == [today, None, None, None, date(1998, 5, 6)]
    assert "left empty: row 3 has '2062-03-01', and 2 more" in " ".join(reviews.report.notes)


def test_a_killed_reader_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_READING]).returncode == -9
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("use_pyarrow", [False, True])
def test_a_parquet_file_is_measured_before_it_is_unpacked(use_pyarrow, monkeypatch):
    file = io.BytesIO()
    frame = pl.DataFrame({"text": [f"Stay {n} " * 50 for n in range(200)], "rating": 4.5, "tags": [["a"]] * 200})
    frame.write_parquet(file, row_group_size=10, use_pyarrow=use_pyarrow)
    footer = pyarrow.parquet.read_metadata(file)
    size = sum(footer.row_group(at).total_byte_size for at in range(footer.num_row_groups))
    assert parquet.unpacked_size(file) == size
    with pytest.raises(InputError, match="damaged"):
        read_reviews(io.BytesIO(file.getvalue()[:-300] + file.getvalue()[-8:]))
    monkeypatch.setattr(limits, "MAX_BYTES", size - 1)
    monkeypatch.setattr(pl, "scan_parquet", None)
    with pytest.raises(LimitError):
        read_reviews(io.BytesIO(file.getvalue()))
