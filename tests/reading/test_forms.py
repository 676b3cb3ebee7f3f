"""A table reads back the same in whatever form it was written, and every row is accounted for."""

import contextlib
import csv
import gzip
import io
import json
import zipfile
from datetime import date

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from support.files import read
from whystars.engine.core.errors import InputError
from whystars.engine.reading import read_reviews, sheet
from whystars.engine.reading.choices import AmbiguityError
from whystars.engine.reading.files import rows as file_rows

PIECES = [
    "room",
    "café",
    "naïve",
    "good,",
    "bad;",
    "a|b",
    '"quoted"',
    "it’s",
    "two\nlines",
    "5",
    "tab\tbed",
    "€9",
    "a\\b",
]
tables = st.lists(
    st.fixed_dictionaries(
        {
            "text": st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map(
                lambda words: "The " + " ".join(words)
            ),
            "rating": st.sampled_from([1, 2, 3, 3.5, 4, 5]),
            "date": st.dates(date(2001, 1, 1), date(2025, 1, 1)).map(lambda day: day.replace(day=max(day.day, 13))),
            "state": st.sampled_from(["CA", "NY", "TX"]),
        }
    ),
    min_size=1,
    max_size=8,
)
RATINGS = [
    "{:g}".format, "{:.1f}".format, "{:g} stars".format, "{:g}/5".format, "{:.1f} out of 5".format,
    lambda rating: f"{rating:g}".replace(".", ","),
]  # fmt: skip
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y %I:%M %p", "%d.%m.%y", "%d-%b-%y", "%B %d, %Y", "%Y-%m-%dT%H:%M:%SZ"]
HEADERS = [["text", "rating", "date", "state"], [" Review Text", "STAR_RATING", "reviewDate", "State "], None]


def zipped(data, *more):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("export/reviews.csv", "__MACOSX/._reviews.csv", *more):
            archive.writestr(name, data)
    return buffer.getvalue()


def workbook(**sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "dd/mm/yyyy", "in_memory": True}) as book:
        for name, rows in sheets.items():
            page = book.add_worksheet(name)
            for at, row in enumerate(rows):
                page.write_row(at + 1, 1, row)
    return buffer.getvalue()


def assert_same(reviews, table):
    assert reviews.table.select(*table[0]).to_dicts() == table
    assert reviews.table["id"].equals(read_reviews(table).table["id"])
    assert reviews.table["id"].is_unique().all()
    assert (reviews.report.rows, reviews.report.imported, reviews.scale) == (len(table), len(table), (1, 5))


wrappers = st.sampled_from([bytes, gzip.compress, zipped])


@settings(max_examples=40, phases=[Phase.generate])
@given(tables, st.data())
def test_delimited_text(table, data):
    def pick(*options):
        return data.draw(st.sampled_from(options))

    header, rating, day = pick(*HEADERS), pick(*RATINGS), pick(*DATES)
    rows = [[row["text"], rating(row["rating"]), row["date"].strftime(day), row["state"]] for row in table]
    if header:
        above = pick([], [["Guest reviews"], []], [["Exported on", "2026-01-01"], ["Hotel", "Elm House"]])
        below = pick([], [["Your comments", "Your rating (1-5)", "When did you write?", "Where?"]])
        rows = [*above, header, *below, *rows]
    rows.insert(data.draw(st.integers(0, len(rows))), pick([], [""] * 4))
    text = io.StringIO()
    dialect = {"delimiter": pick(*",;\t|"), "quoting": pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)}
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    content = (
        text.getvalue().replace("\n", pick("\n", "\r\n", "\r")).encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252"))
    )
    assert_same(read(data.draw(wrappers)(content), **({} if header else {"state": "column 4"})), table)


def parquet(table):
    buffer = io.BytesIO()
    pl.DataFrame(table, infer_schema_length=None).write_parquet(buffer)
    return buffer.getvalue()


def dumps(value, **options):
    return json.dumps(value, default=str, **options).encode()


@settings(max_examples=4, phases=[Phase.generate])
@pytest.mark.parametrize(
    "write",
    [
        dumps,
        lambda table: dumps({"meta": {"filters": [{"stars": 5}]}, "data": {"items": table}}, indent=1),
        lambda table: dumps([{"review": {name: [cell] for name, cell in row.items()}} for row in table]),
        lambda table: dumps({name: [row[name] for row in table] for name in table[0]}),
        lambda table: b"\r\n\r\n".join(map(dumps, table)),
        parquet,
        lambda table: workbook(
            About=[["An export"]],
            Data=[["Reviews"], [], list(table[0]), *([row[name] for name in table[0]] for row in table)],
        ),
    ],
    ids=["json", "json under a key", "nested json", "json columns", "json lines", "parquet", "xlsx"],
)
@given(table=tables, wrap=wrappers)
def test_other_formats(write, table, wrap):
    assert_same(read(wrap(write(table))), table)


@settings(max_examples=4, phases=[Phase.generate])
@given(tables)
def test_frames(table):
    assert_same(read_reviews(pl.DataFrame(table, infer_schema_length=None)), table)
    assert_same(read_reviews(pd.DataFrame(table)), table)


@settings(max_examples=80, phases=[Phase.generate])
@given(st.lists(st.sampled_from([*'",,;\n\n\r{}[]:\0 5é*', "text", "rating", '"text"', "Nice room", "1/2/26", "^a$"])))
def test_any_file_adds_up_or_gets_a_message(pieces):
    with contextlib.suppress(InputError):
        reviews = read("".join(pieces))
        report = reviews.report
        assert report.rows == report.imported + sum(report.skipped.values()) == len(reviews) + reviews.skipped.height


def test_batches_on_disk_give_the_same_table(monkeypatch):
    content = "text,rating\n" + "Great!,5\nN/A,3\nPoor.,1\n" * 5
    whole = read(content)
    monkeypatch.setattr(file_rows, "BATCH_ROWS", 2)
    monkeypatch.setattr(sheet, "HELD_BYTES", 0)
    parts = read(content)
    assert parts.table.equals(whole.table)
    assert parts.report == whole.report


def test_faulty_rows_are_skipped_with_their_numbers():
    content = f"text,rating\nGood.,5\n\nToo, many,3\nN/A,\n{'long ' * 20_001},4\ntext,rating\nUnrated.\n"
    reviews = read(content)
    assert reviews.table.select("text", "rating").rows() == [("Good.", 5), ("Unrated.", None)]
    assert reviews.report.skipped_rows == {
        "more cells than the header": [4],
        "no text": [5],
        "text longer than 100,000 characters": [6],
        "repeated header": [7],
    }
    assert read('{"text": "Good."}\n{"text": "Cut\n{"text": "Bad."}\n').report.skipped_rows == {
        "not a JSON object": [2]
    }


def test_a_stray_quote_swallows_no_row():
    reviews = read('text\trating\n"Never closed\t1\nFine.\t3\n"Best" stay\t5\n')
    assert reviews.table.select("text", "rating").rows() == [('"Never closed', 1), ("Fine.", 3), ('"Best" stay', 5)]


def test_quotes_escaped_with_backslashes():
    assert read('text,rating\n"A \\"quiet\\" room, really",2\n').table["text"][0] == 'A "quiet" room, really'


def test_one_column_is_not_split_at_its_commas():
    assert read("text\nGood, clean\nBad; cold, dark\n").table["text"].to_list() == ["Good, clean", "Bad; cold, dark"]


def test_the_last_row_with_an_id_wins():
    reviews = read("id,text\n1,Old.\n2,Other.\n1,New.\n")
    assert reviews.table.select("id", "text").rows() == [("2", "Other."), ("1", "New.")]
    assert (reviews.report.imported, reviews.report.repeats) == (3, 1)


def test_reviews_listed_under_their_place():
    places = [{"name": name, "rating": 4.2, "reviews": [{"text": "Fine.", "rating": 3}] * 2} for name in ("Elm", "Oak")]
    assert read(dumps(places)).table.select("item", "rating").rows() == [("Elm", 3)] * 2 + [("Oak", 3)] * 2


@pytest.mark.parametrize(
    ("content", "choice"),
    [
        (zipped("text\nFine.\n", "more.csv"), "more.csv"),
        (workbook(May=[["text"], ["Poor."]], June=[["text"], ["Fine."]]), "June"),
        (dumps({"old": [{"text": "Poor."}], "new": [{"text": "Fine."}]}), "new"),
    ],
    ids=["zip", "xlsx", "json"],
)
def test_several_tables_are_asked_about(content, choice):
    with pytest.raises(AmbiguityError, match=f"--sheet.*{choice}"):
        read(content)
    assert read(content, sheet=choice).table["text"].to_list() == ["Fine."]


def test_scoring_keeps_every_row_and_asks_nothing():
    content = "text,rating,score,date\nFine.,4,2,03/04/2026\n,1,5,\nN/A,3,3,\n"
    assert read(content, for_scoring=True).table.select("id", "text").rows() == [("1", "Fine."), ("2", ""), ("3", "")]
    assert read_reviews([{"text": ""}], for_scoring=True).table["text"].to_list() == [""]
    assert len(read_reviews([], for_scoring=True)) == 0


def test_a_survey_with_two_header_rows():
    content = "Start Date,How would you rate us?,Any other comments?\n,Response,Open-Ended Response\n"
    reviews = read(content + "03/14/2026,Excellent,All was very good.\n03/15/2026,Poor,It was far too slow.\n")
    assert (reviews.report.columns.text, reviews.report.columns.date) == (["Any other comments?"], "Start Date")
    assert reviews.table["rating"].to_list() == [5, 1]


def test_a_row_of_totals_is_no_review():
    assert read("text,rating\nGood.,5\nPoor.,2\nTotal,7\n").report.skipped_rows == {"row of totals": [4]}
