"""Dates such as "3 months ago" and Mar-25, from the file to the reports."""

import json
from datetime import date

import pytest

import whystars
from support.uploading import Dataset, counts
from whystars.engine.core.errors import InputError
from whystars.engine.reading import read_reviews
from whystars.engine.reading.choices import AmbiguityError
from whystars.engine.reading.precision import precisions

AS_OF = "2026-06-18"


def dated(cells, name="date", **options):
    table = read_reviews([{"text": "Fine stay.", name: cell} for cell in cells], **options).table
    return list(zip(table["date"], precisions(table), strict=True))


@pytest.mark.parametrize(
    ("cells", "start", "precision"),
    [
        (
            ["3 months ago", "vor 3 Monaten", "il y a 3 mois", "3 か月前", "3개월 전", "قبل 3 أشهر"],
            "2026-03-01",
            "month",
        ),
        (["a month ago", "Edited a month ago", "een maand geleden", "Hace un mes"], "2026-05-01", "month"),
        (["a year ago", "rok temu", "1 yıl önce", "Edited 1 year ago on Google"], "2025-01-01", "year"),
        (["2 weeks ago", "2 недели назад"], "2026-06-01", "week"),
        (["yesterday", "a day ago"], "2026-06-17", "day"),
        (
            ["Mar-25", "mars-25", "Mrz-25", "Mar '25", "March 2025", "03/2025", "2025-03", "2025년 3월"],
            "2025-03-01",
            "month",
        ),
        (["4 marca 2026", "4 марта 2026 г.", "4 Mart 2026", "2026년 3월 4일"], "2026-03-04", "day"),
    ],
)
def test_a_date_is_as_fine_as_its_words(cells, start, precision):
    assert dated(cells, as_of=AS_OF) == [(date.fromisoformat(start), precision)] * len(cells)


def test_a_day_with_no_year_is_no_month():
    assert dated(["25-Mar", "Mar 25", "8 out of 10"], date="date") == [(None, "day")] * 3


@pytest.mark.parametrize("name", ["date", "rsqaWe"])
def test_the_day_of_the_export_is_asked_for(name):
    cells = ["3 months ago", "a year ago"]
    with pytest.raises(AmbiguityError, match="--as-of"):
        dated(cells, name)
    assert dated(cells, name, as_of=date(2026, 6, 18))[0] == (date(2026, 3, 1), "month")
    assert dated(cells, name, as_of="none") == dated(cells, name, for_scoring=True) == [(None, "day")] * 2
    for wrong, message in (("18/06/2026", "such as 2026-03-31"), ("2126-01-01", "cannot have been exported")):
        with pytest.raises(InputError, match=message):
            dated(cells, name, as_of=wrong)


def test_reports_are_no_finer_than_the_dates():
    cells = ["2 months ago", "3 months ago", "4 months ago", "5 months ago", "2 years ago"] * 12
    rows = [{"text": f"The room {n} was dirty.", "rating": n % 5 + 1, "date": cell} for n, cell in enumerate(cells)]
    fit = whystars.fit(read_reviews(rows, as_of=AS_OF), aspects="hotels", sweeps=20, chains=1)
    by_month, by_year = whystars.trends(fit), whystars.trends(fit, period="year")
    assert ([row.start.month for row in by_month.periods], by_month.coarse_dates) == ([1, 2, 3, 4], 12)
    assert [(row.start.year, row.reviews) for row in by_year.periods] == [(2024, 12), (2026, 48)]
    change = whystars.what_changed(fit)
    assert (change.baseline.start, change.baseline.end) == (date(2026, 1, 1), date(2026, 2, 28))
    assert (change.recent.start, change.recent.end, change.recent.reviews) == (date(2026, 3, 1), date(2026, 4, 30), 24)
    quoted = {(row.date.year, row.date_precision) for row in whystars.sentences(fit, limit=200).sentences}
    assert quoted == {(2024, "year"), (2026, "month")}


def export(*whens, author=True):
    texts = ["Great!", "The pool was shut all week.", "Kind staff and a quiet room.", "Slow lifts."]
    rows = (f"{f'Person {n}' if author else ''},4,{texts[n]},{when},{len(whens)}\n" for n, when in enumerate(whens))
    return ("author,rating,text,date,exported_at\n" + "".join(rows)).encode()


@pytest.mark.parametrize("author", [True, False], ids=["signed", "anonymous"])
def test_a_later_export_doubles_nothing(service, author):
    dataset = Dataset(service)
    first = export("2 weeks ago", "3 months ago", "11 months ago", author=author)
    waiting = dataset.upload(first, "needs_input")
    dataset.finish(dataset.api.post(f"/uploads/{waiting['id']}/columns", json={"as_of": AS_OF}))
    later = export("a month ago", "4 months ago", "a year ago", "2 days ago", author=author)
    waiting = dataset.upload(later, "needs_input")  # The first export's day says nothing of this one's.
    done = dataset.finish(dataset.api.post(f"/uploads/{waiting['id']}/columns", json={"as_of": "2026-07-20"}))
    assert counts(done) == (1, 0, 3)
    table = dataset.load().table
    assert list(map(str, table["date"])) == ["2026-06-01", "2026-03-01", "2025-07-01", "2026-07-18"]

    path = f"/datasets/{dataset.id}/reviews/{table['id'][1]}"
    assert dataset.api.get(path).json()["date_precision"] == "month"
    dataset.api.delete(path)
    again = dataset.upload(later, columns=json.dumps({"as_of": "2026-08-20"}))
    assert (again["added"], again["deleted"]) == (0, 1)


def test_a_json_batch_is_not_asked(service):
    dataset = Dataset(service)
    review = {"id": "a", "text": "Fine.", "date": "3 months ago"}
    assert dataset.post([review]).status_code == 200
    assert dataset.load().table["date"].to_list() == [None]
    assert counts(dataset.post([review], as_of=AS_OF).json()) == (0, 1, 0)
    assert dataset.load().table["date"].to_list() == [date(2026, 3, 1)]


def test_one_persons_like_reviews_at_different_times_are_two():
    rows = [{"author": "Ann", "text": "Great!", "date": when} for when in ("a month ago", "a year ago", "a month ago")]
    assert len(read_reviews(rows, as_of=AS_OF)) == 2
