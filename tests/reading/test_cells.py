"""Ratings, dates, states and text, in their many spellings."""

from datetime import date

import polars as pl
import pytest

from whystars.engine.core.errors import InputError
from whystars.engine.reading import read_reviews
from whystars.engine.reading.cells import read_numbers
from whystars.engine.reading.choices import AmbiguityError
from whystars.engine.reading.states import STATE_NAMES, read_states


def read(name, cells, **options):
    return read_reviews([{"text": "Fine stay.", name: cell} for cell in cells], **options)


@pytest.mark.parametrize(
    ("cells", "ratings", "scale"),
    [
        (["4 stars", "1 Star", "4,5", "4.0 out of 5", "Rated 3 out of 5 stars", "2★"], [4, 1, 4.5, 4, 3, 2], (1, 5)),
        (["★★★★☆", "⭐️⭐️", "★★★½", "4½", "4,0 von 5 Sternen", "Five"], [4, 2, 3.5, 4.5, 4, 5], (1, 5)),
        (["5 - Excellent", "1 (Poor)", "Good (4)", "", "N/A", "-1", "99"], [5, 1, 4, None, None, None, None], (1, 5)),
        (["3/10", "4 / 10"], [3, 4], (1, 10)),
        ([2, 9.6, 7], [2, 9.6, 7], (1, 10)),
        ([0, 10, 8], [0, 10, 8], (0, 10)),
        (["bubble_40", "50", "10"], [40, 50, 10], (10, 50)),
        (["80%", "35 %"], [80, 35], (0, 100)),
        ([-2, -1, 0, 2], [-2, -1, 0, 2], (-2, 2)),
        (["Strongly disagre", "neutral", "Agree", "STRONGLY AGREE", "Don't know"], [1, 3, 4, 5, None], (1, 5)),
        (["disagree", "somewhat disagree", "strongly agree"], [2, 3, 7], (1, 7)),
        (["Terrible", "Very good", "Excellent"], [1, 4, 5], (1, 5)),
        ([True, False], [2, 1], (1, 2)),
    ],
)
def test_ratings(cells, ratings, scale):
    reviews = read("rating", cells)
    assert (reviews.table["rating"].to_list(), reviews.scale) == (ratings, scale)
    assert reviews.report.unrated == ratings.count(None)


@pytest.mark.parametrize(
    ("cells", "answer", "ratings"),
    [
        ([0, 3, 5], {"scale": "1-5"}, [None, 3, 5]),
        ([0, 3, 5], {"scale": "0-5"}, [0, 3, 5]),
        ([2, 7, 6], {"scale": "1-7"}, [2, 7, 6]),
        (["4/5", "6/10"], {"scale": "0-10"}, [8, 6]),
        (["meh", "wow", "ugh"], {"labels": "ugh, meh, wow"}, [2, 3, 1]),
        (["very happy", "extremely happy"], {"labels": ["very happy", "extremely happy"]}, [1, 2]),
    ],
)
def test_an_unclear_scale_is_asked_about(cells, answer, ratings):
    with pytest.raises(AmbiguityError, match=f"--{next(iter(answer))}"):
        read("rating", cells)
    assert read("rating", cells, **answer).table["rating"].to_list() == ratings


def test_a_stray_rating_does_not_stretch_the_scale():
    cells = [1, 2, 3, 4, 5] * 4 + [9]
    with pytest.raises(AmbiguityError, match="row 21 has '9'"):
        read("rating", cells)
    with pytest.raises(InputError, match="row 21 has '9', outside the scale 1-5"):
        read("rating", cells, scale="1-5")


def test_an_unreadable_rating_is_reported():
    reviews = read("rating", [4, 5, "see note"])
    assert reviews.report.unrated == 1
    assert "row 3 has 'see note'" in reviews.report.notes[0]


def test_two_plausible_ratings_are_asked_about():
    rows = [{"text": "Fine.", "rating": 4, "score": 2}, {"text": "Poor.", "rating": 1, "score": 5}]
    with pytest.raises(AmbiguityError, match=r"--rating.*rating, score, none"):
        read_reviews(rows)
    assert read_reviews(rows, rating="SCORE").table["rating"].to_list() == [2, 5]
    assert read_reviews(rows, rating="none").scale is None


def test_missing_subratings():
    table = read("cleanliness", [5, -1, "", 0, "N/A", 99, "3,5"], rating="none").table
    assert table["subrating:cleanliness"].to_list() == [5, None, None, None, None, None, 3.5]


@pytest.mark.parametrize(
    "cell",
    [
        "2026-03-04", "2026/3/4", "20260304", "2026-03-04T23:59:59.123-08:00", "2026-03-04 1:05 PM", "04.03.2026",
        "4-Mar-26", "March 4th, 2026", "4 mars 2026", "4. März 2026", "4 de marzo de 2026",
        "Wed Mar 04 10:00:00 +0000 2026",
        "Wed, 04 Mar 2026 10:00:00 GMT", "03 4, 2026", "2026年3月4日", "04MAR2026", 46085, "46085,75", 1772625600,
        1772625600000, date(2026, 3, 4),
    ],
)  # fmt: skip
def test_dates(cell):
    assert read("date", [cell]).table["date"].to_list() == [date(2026, 3, 4)]


def test_the_whole_column_decides_day_and_month():
    unclear = ["03/04/2026"] * 12_000
    assert read("date", [*unclear, "13/04/2026"]).table["date"][0] == date(2026, 4, 3)
    assert read("date", ["03/04/2026", "4/13/26 9:00"]).table["date"][0] == date(2026, 3, 4)
    for cells in (["03/04/2026"], ["03/04/2026", "13/04/2026", "04/13/2026"]):
        with pytest.raises(AmbiguityError, match="--date-order"):
            read("date", cells)
        assert read("date", cells, date_order="mdy").table["date"][0] == date(2026, 3, 4)


def test_an_impossible_date_is_reported():
    reviews = read("date", ["2026-01-01", "2026-02-30", "3 weeks ago"])
    assert reviews.table["date"].to_list() == [date(2026, 1, 1), None, None]
    assert "row 2 has '2026-02-30', and 1 more" in reviews.report.notes[0]


def test_states():
    cases = {
        "tx": "TX", "Calif.": "CA", "N.Y.": "NY", "US-OR": "OR", "Washington, D.C.": "DC", "Seattle, Washington": "WA",
        "1 Elm St, Austin, TX 78701-1234, USA": "TX", "1 Elm St Charleston West Virginia 25301": "WV",
        "Taxes": None, "Ontario": None, "12 Washington Road, London": None, "Drive In": None, "ＣＡ": "CA",
    }  # fmt: skip
    assert read_states(pl.Series(list(cases))).to_list() == list(cases.values())
    assert read_states(pl.Series(list(STATE_NAMES.values()))).to_list() == list(STATE_NAMES)


def test_a_state_abroad_is_no_us_state():
    rows = [{"text": "Fine.", "state": "WA", "country": country} for country in ("Australia", "USA", None)]
    assert read_reviews(rows).table["state"].to_list() == [None, "WA", "WA"]


def test_text():
    cells = [
        "B&amp;B<br/>caf&eacute; &#39;ok&#39;",
        "a <b> R&D &copy x < 3",
        "cafe\u0301\r\nnext",
        "No Negative",
        " n/a ",
    ]
    reviews = read("text", cells)
    assert reviews.table["text"].to_list() == ["B&B\ncafé 'ok'", "a <b> R&D &copy x < 3", "café\nnext"]
    assert reviews.report.skipped_rows == {"no text": [4, 5]}


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [(["1,5", "1.200,25", "inf"], [1.5, 1200.25, None]), (["$1,200", "3.5%", "n/a"], [1200, 3.5, None])],
)
def test_numbers(cells, numbers):
    assert read_numbers(pl.Series(cells)).to_list() == numbers
