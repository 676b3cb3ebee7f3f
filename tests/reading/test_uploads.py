"""Uploads, JSON batches, undo and deletion, through REST on both databases."""

import csv
import io
import json

import pytest
from polars.testing import assert_frame_equal

from support.uploading import Dataset, counts, everything_stored
from whystars.engine.reading import read_reviews
from whystars.engine.reading.files import rows as file_rows
from whystars.service.datasets import imports
from whystars.service.datasets.reviews import measure_reviews
from whystars.service.kit.database import transaction

FIRST = "id,text,rating\na,Lovely pool.,5\nb,Cold soup.,2\n"
SECOND = "id,text,rating\na,Lovely pool.,5\nb,Cold soup but a refund.,3\nc,Slow lift.,2\n"
SURVEY = "why,Q1,Q2,when\nThe room was very clean.,5,3,03/04/2026\nThe lift was out of order.,2,4,05/04/2026\n"


@pytest.fixture
def dataset(service_on_both):
    return Dataset(service_on_both)


def test_stored_reviews_are_the_ones_read(dataset):
    content = (
        'id,text,rating,date,hotel,state,service,"a ""b"" *",*\n'
        '1,"Two\n\\.\nlines, a ""quote"" and \\N 😀",4.5,2026-01-31,Elm,Texas,4,NULL,x\n'
        "2,Nul\0 byte,,,,Ontario,-1,,\n"
    ).encode()
    report = dataset.upload(content)
    read = read_reviews(io.BytesIO(content))
    assert report | read.report.model_dump(mode="json") == report
    assert_frame_equal(dataset.load().table.drop("source", "country"), read.table)
    assert dataset.load().scale == (1, 5)
    with transaction() as session:
        assert measure_reviews(session, dataset.id) == (2, read.table["text"].str.len_chars().sum())


def test_overlapping_uploads_add_and_update_and_leave_earlier_revisions_alone(dataset):
    assert counts(dataset.upload(FIRST)) == (2, 0, 0)
    assert counts(dataset.upload(FIRST.replace(",", ";"))) == (0, 0, 2)
    assert counts(dataset.upload(SECOND)) == (1, 1, 1)
    assert dataset.texts() == {"a": "Lovely pool.", "b": "Cold soup but a refund.", "c": "Slow lift."}
    assert dataset.texts(as_of=1) == {"a": "Lovely pool.", "b": "Cold soup."}


def test_rows_without_ids_are_counted_by_occurrence(dataset):
    assert counts(dataset.upload("text,rating\nGreat!,5\nGreat!,5\n")) == (2, 0, 0)
    assert counts(dataset.upload("text,rating\nBad.,1\nGreat!,5\nGreat!,5\nGreat!,5\n")) == (2, 0, 2)


def test_a_column_keeps_the_datasets_spelling(dataset):
    dataset.upload("id,text,Trip Type\na,Fine.,solo\n")
    assert counts(dataset.upload("id,text,trip_type\na,Fine.,solo\nb,Good.,family\n")) == (1, 0, 1)
    assert dataset.load().table["extra:Trip Type"].to_list() == ["solo", "family"]


def test_undo_restores_earlier_versions_but_not_to_a_fit_that_saw_the_later_ones(dataset):
    dataset.upload(FIRST)
    second = dataset.upload(SECOND)
    assert dataset.undo(second).json()["undone"]
    assert (
        dataset.texts() == dataset.texts(as_of=1) == dataset.texts(as_of=3) == {"a": "Lovely pool.", "b": "Cold soup."}
    )
    assert dataset.texts(as_of=2) == {"a": "Lovely pool."}
    assert "refund" not in everything_stored()
    assert dataset.undo(second).status_code == 409


def test_undo_keeps_reviews_that_another_upload_held(dataset):
    first, second = dataset.upload(FIRST), dataset.upload(SECOND)
    dataset.undo(first)
    assert sorted(dataset.texts()) == ["a", "b", "c"]
    dataset.undo(second)
    assert dataset.texts() == {}
    assert dataset.upload("text,rating\nFine.,9\n")["scale"] == [1, 10]


def test_a_deleted_review_is_nowhere(dataset):
    faulty = dataset.upload("id,text,rating\na,Lovely pool.,5\nb,Cold soup.,2,stray\n")
    dataset.upload(FIRST)
    dataset.upload(SECOND)
    path = f"/datasets/{dataset.id}/reviews/b"
    assert dataset.api.get(path).json()["rating"] == 3
    assert "soup" in dataset.api.get(f"/uploads/{faulty['id']}/skipped.csv").text
    assert dataset.api.delete(path).status_code == 204
    assert dataset.api.delete(path).status_code == 404
    assert dataset.texts(as_of=2) == {"a": "Lovely pool."}
    assert sorted(dataset.texts()) == ["a", "c"]
    assert "soup" not in everything_stored() + dataset.api.get(f"/uploads/{faulty['id']}/skipped.csv").text
    dataset.api.delete(f"/datasets/{dataset.id}")
    assert "pool" not in everything_stored()


def test_questions_are_asked_once_and_a_wrong_answer_loses_nothing(dataset):
    upload = dataset.upload(SURVEY, "needs_input")
    assert {q["option"]: q["choices"] for q in upload["questions"]} == {
        "rating": ["Q1", "Q2", "none"],
        "date_order": ["dmy", "mdy"],
    }
    assert upload["preview"]["rows"][0][:2] == ["The room was very clean.", "5"]
    path = f"/uploads/{upload['id']}/columns"
    assert dataset.api.post(path, json={"rating": "Q9"}).status_code == 422
    again = dataset.finish(dataset.api.post(path, json={"rating": "Q1", "scale": "1-3"}), "needs_input")
    assert "outside the scale 1-3" in again["error"]
    done = dataset.finish(dataset.api.post(path, json={"rating": "Q1", "date_order": "dmy"}))
    assert (done["imported"], done["questions"], done["preview"]) == (2, [], None)
    assert dataset.api.post(path, json={}).status_code == 409
    assert counts(dataset.upload(SURVEY + "The breakfast was a joy.,4,1,06/04/2026\n")) == (1, 0, 2)
    assert dataset.load().table["date"].dt.month().to_list() == [4, 4, 4]


def test_answers_can_come_with_the_file(dataset):
    assert dataset.upload(SURVEY, columns=json.dumps({"rating": "Q2", "date": "none"}))["columns"]["rating"] == "Q2"


def test_another_scale_is_stopped(dataset, service_on_both):
    dataset.upload(FIRST)
    assert "on the scale 1-5" in dataset.upload("text,rating\nFine.,9\n", "failed")["error"]
    assert dataset.post([{"text": "Fine.", "rating": 4}], scale="1-10").status_code == 422
    tens = Dataset(service_on_both)
    tens.upload("text,rating\nFine.,9\n")
    assert tens.upload(FIRST, "needs_input")["questions"][0]["choices"] == ["1-10"]
    assert tens.post([{"text": "Poor.", "rating": 3}]).json()["scale"] == [1, 10]


def test_a_failure_part_way_imports_nothing(dataset, monkeypatch):
    monkeypatch.setattr(file_rows, "BATCH_ROWS", 1)
    monkeypatch.setattr(imports, "MAX_REVIEWS", 2)
    assert "limit of 2 reviews" in dataset.upload(SECOND, "failed")["error"]
    assert dataset.texts() == {}
    assert "pool" not in everything_stored()


def test_an_import_that_is_overtaken_starts_again(dataset, monkeypatch):
    batches = imports.Import.batches

    def after_a_batch_arrives(run):
        monkeypatch.setattr(imports.Import, "batches", batches)
        dataset.post([{"id": "a", "text": "Lovely pool.", "rating": 5}]).raise_for_status()
        return batches(run)

    monkeypatch.setattr(imports.Import, "batches", after_a_batch_arrives)
    assert counts(dataset.upload(FIRST)) == (1, 0, 1)
    assert len(dataset.texts()) == 2


def test_skipped_rows_download_as_inert_text(dataset):
    upload = dataset.upload("text,rating,city\nFine.,4,Rome\nN/A,,=1+1\n")
    assert (upload["rows"], upload["imported"], upload["skipped_rows"]) == (2, 1, {"no text": [3]})
    download = dataset.api.get(f"/uploads/{upload['id']}/skipped.csv").content.decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(download))) == [
        ["row", "reason", "text", "rating", "city"],
        ["3", "no text", "N/A", "", "'=1+1"],
    ]


def test_a_json_batch(dataset):
    review = {
        "id": "a/1", "text": "Kind staff.", "rating": 4, "date": "2026-02-03", "item": "Elm", "author": "u1",
        "state": "TX", "subratings": {"service": 5}, "extra": {"rating": "x", "text": "other"},
    }  # fmt: skip
    report = dataset.post([review, {"text": "Fine."}, {"text": " "}]).json()
    assert (report["rows"], report["imported"], report["unrated"], report["skipped"]) == (3, 2, 1, {"no text": 1})
    derived = {"country": "US", "source": "API", "date_precision": "day"}
    assert dataset.api.get(f"/datasets/{dataset.id}/reviews/a/1").json() == review | derived
    assert counts(dataset.post([review]).json()) == (0, 0, 1)
    assert dataset.post([{"text": "Fine."}] * 10_001).status_code == 413
    assert dataset.post([{"text": "Fine.", "rating": 7}]).status_code == 422
    assert len(dataset.api.get(f"/datasets/{dataset.id}/uploads").json()) == 2


POOL = "The pool on the roof was warm and quiet and it stayed open until well after midnight."
JANUARY = f"id,text,rating\n1,{POOL},5\n2,Cold soup.,2\n3,Slow lift.,2\n"
FEBRUARY = f"id,text,rating\n1,Kind staff.,5\n2,{POOL},5\n3,Thin walls.,1\n"


def test_row_numbers_replace_no_review(dataset):
    dataset.upload(JANUARY)
    before = dataset.texts()
    upload = dataset.upload(FEBRUARY, "needs_input")
    assert [(q["option"], q["choices"]) for q in upload["questions"]] == [("id", ["none", "id"])]
    assert dataset.texts() == before
    assert counts(dataset.finish(dataset.api.post(f"/uploads/{upload['id']}/columns", json={"id": "none"}))) == (
        2,
        0,
        1,
    )
    assert counts(dataset.upload(JANUARY)) == counts(dataset.upload(FEBRUARY)) == (0, 0, 3)
    assert sorted(dataset.texts().values()) == sorted([*before.values(), "Kind staff.", "Thin walls."])


def test_numbered_reviews_can_be_edited(dataset):
    dataset.upload(JANUARY)
    assert counts(dataset.upload(JANUARY.replace("Cold soup.", "They made amends."))) == (0, 1, 2)
    assert counts(dataset.upload(f"id,text,rating\n1,{POOL} So did the bar.,5\n")) == (0, 1, 0)
    upload = dataset.upload(FEBRUARY, "needs_input")
    assert counts(dataset.finish(dataset.api.post(f"/uploads/{upload['id']}/columns", json={"id": "id"}))) == (0, 3, 0)
    dataset.upload(JANUARY, "needs_input")


def test_one_row_number_with_another_author_is_asked_about(dataset):
    first = "id,text,author\n1,Lovely pool.,a\n2,Cold soup.,b\n3,Slow lift.,c\n"
    dataset.upload(first)
    dataset.upload(first.replace("Slow lift.,c", "Thin walls.,d"), "needs_input")


def test_a_dataset_is_synthetic_only_until_its_generated_reviews_are_undone(dataset):
    def is_synthetic_after_undoing(upload):
        dataset.undo(upload).raise_for_status()
        return dataset.api.get(f"/datasets/{dataset.id}").json()["synthetic"]

    dataset.upload(FIRST)
    real = dataset.upload(SECOND)
    generated = [dataset.upload(f"id,text,rating,synthetic\n{id},Made up.,4,true\n") for id in "xy"]
    assert [is_synthetic_after_undoing(upload) for upload in (real, *generated)] == [True, True, False]
