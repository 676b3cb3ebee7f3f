import csv
import hashlib
import io
import json
import re
import zipfile

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from whystars.engine.core.errors import InputError
from whystars.engine.export.bulk import bulk_files
from whystars.engine.export.spreadsheets import file_name, to_csv, to_xlsx
from whystars.engine.reports.trends import trends

FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t1", "＝1"]
PLAIN = ["<b>bold</b>", "{=1+1}", "http://example.test/", 'a,"b"\nc', "007", "café 🙂", "<r><t>rich</t></r>"]
FRAME = pl.DataFrame({"=text": FORMULAS + PLAIN, "words": [[cell, "x"] for cell in FORMULAS + PLAIN], "stars": -0.5})


def test_csv_cells_cannot_run_as_formulas():
    header, *rows = csv.reader(io.StringIO(to_csv(FRAME).decode("utf-8-sig")))
    expected = [f"'{cell}" for cell in FORMULAS] + PLAIN
    assert header == ["'=text", "words", "stars"]
    assert rows == [[cell, f"{cell}, x", "-0.5"] for cell in expected]


def test_xlsx_keeps_text_as_it_is():
    data = to_xlsx({"a/b": FRAME})
    rows = (
        CalamineWorkbook.from_filelike(io.BytesIO(data)).get_sheet_by_name("a-b", load_merged_cells=False).to_python()
    )
    assert rows == [FRAME.columns, *([cell, f"{cell}, x", -0.5] for cell in FORMULAS + PLAIN)]
    assert not re.search(rb"<f[ >]|<hyperlink", zipfile.ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml"))


@given(st.text())
def test_a_file_name_is_always_plain(text):
    assert re.fullmatch(r"[a-z0-9][a-z0-9-]{0,99}\.csv", file_name(text, suffix="csv"))


def test_reports_give_flat_frames(fit):
    report = trends(fit)
    assert report.to_polars().columns == ["start", "end", "reviews", "rating", "rating_low", "rating_high", "textless"]
    assert report.to_pandas("topics")["complaint_low"].tolist() == [row.complaint.low for row in report.topics]
    with pytest.raises(InputError, match="Its tables are: periods, topics"):
        report.to_polars("undated")


def test_parquet_files_match_the_fit_and_their_manifest(fit):
    files = bulk_files(fit)
    listed = json.loads(files["manifest.json"])["files"]
    draws, reviews, mentions = frames = [pl.read_parquet(files[entry["name"]]) for entry in listed]
    for entry, frame in zip(listed, frames, strict=True):
        assert (entry["rows"], list(entry["columns"])) == (frame.height, frame.columns)
        assert entry["sha256"] == hashlib.sha256(files[entry["name"]]).hexdigest()
    picked = draws.filter(topic="service", kind="praise", chain=2)["value"]
    assert picked.to_list() == fit.draws["stars"][1, :, 5].tolist()
    complainers = mentions.filter(topic="rooms", polarity=-1)["review"]
    assert reviews.filter(pl.col("complaint:rooms") == 1)["id"].to_list() == complainers.to_list()
