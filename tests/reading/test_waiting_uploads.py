"""A file that waits for answers, or a row that was skipped, keeps no copy of a deleted review."""

import io
import zipfile
from datetime import timedelta

import polars as pl
import pytest

from support.stored import places_holding
from support.uploading import Dataset
from whystars.service.datasets import import_jobs, waiting_uploads
from whystars.service.registry import RUNNER

NAME = "quill"
BODY = "The night porter, Ignatius Quill, shouted at our children & kept our key."
OTHERS = "title,text,date\nAwful,The lift was slow.,03/04/2025\nNice,Lovely pool.,05/06/2025\n"
"""Its dates can be read in two orders. It shares only a title with the deleted review."""
WITH_COPY = OTHERS + f'Awful,"{BODY.replace("&", "&amp;")}",01/02/2025\n'
IN_FAULTY_ROW = OTHERS + f"Awful,{BODY},01/02/2025\n"


def zipped(*tables):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, table in enumerate(tables):
            archive.writestr(f"{number}.csv", table)
    return packed.getvalue()


def with_review(service):
    dataset = Dataset(service)
    dataset.post([{"id": "7", "text": f"Awful\n{BODY}", "date": "2025-02-01"}]).raise_for_status()
    return dataset


def delete(dataset):
    dataset.api.delete(f"/datasets/{dataset.id}/reviews/7").raise_for_status()


def view(dataset, upload):
    return dataset.api.get(f"/uploads/{upload['id']}").json()


def answer(dataset, upload):
    return dataset.finish(dataset.api.post(f"/uploads/{upload['id']}/columns", json={"date_order": "dmy"}))


def test_a_deletion_stops_the_waiting_uploads_that_hold_its_review_and_no_others(service_on_both):
    dataset = with_review(service_on_both)
    holding = [dataset.upload(file, "needs_input") for file in (WITH_COPY, IN_FAULTY_ROW, zipped(OTHERS, WITH_COPY))]
    others = [dataset.upload(file, "needs_input") for file in (OTHERS, zipped(OTHERS, OTHERS))]
    home, browser = f"/uploads/{holding[0]['id']}", service_on_both.client("admin", prefix="")

    def served():
        return [
            NAME in browser.get(path).text.lower() for path in (home, f"/api/v1{home}", f"/api/v1{home}/preview.csv")
        ]

    assert served() == [True] * 3
    delete(dataset)
    assert served() == [False] * 3
    service_on_both.run_jobs()
    assert places_holding(NAME) == set()
    assert [view(dataset, upload)["error"] for upload in holding] == [waiting_uploads.STOPPED] * 3
    assert [view(dataset, upload) for upload in others] == others
    assert answer(dataset, others[0])["added"] == 2


def test_a_file_that_comes_after_the_deletion_shows_no_copy_and_waits_only_a_while(service, monkeypatch):
    dataset = with_review(service)
    delete(dataset)
    answered, forgotten, other = (dataset.upload(file, "needs_input") for file in (WITH_COPY, WITH_COPY, OTHERS))
    assert (answered["preview"]["rows"], len(other["preview"]["rows"])) == ([], 2)
    waiting_uploads.stop_those_with_new_deletions(dataset.id)
    waiting_uploads.stop_overdue()
    report = answer(dataset, answered)
    assert (report["added"], report["deleted"]) == (2, 1)
    monkeypatch.setattr(waiting_uploads, "LONGEST_WAIT", timedelta(0))
    waiting_uploads.stop_overdue()
    assert [view(dataset, upload)["status"] for upload in (forgotten, other)] == ["failed", "needs_input"]
    assert places_holding(NAME) == set()


def test_a_deletion_just_before_the_question_is_not_missed(service, monkeypatch):
    dataset = with_review(service)

    def delete_after_the_search(*_):
        monkeypatch.undo()
        delete(dataset)
        return False

    monkeypatch.setattr(import_jobs, "file_has_copy", delete_after_the_search)
    accepted = dataset.api.post(f"/datasets/{dataset.id}/uploads", files={"file": ("a.csv", WITH_COPY)}).json()
    RUNNER.run_job(accepted["job"])
    assert places_holding(NAME) == {import_jobs.file_blob(accepted["id"])}


@pytest.mark.parametrize("body", [BODY, f'"{BODY}"'], ids=["split at its commas", "quoted"])
def test_a_later_skipped_row_is_blanked_when_title_and_body_are_apart(service, body):
    dataset = with_review(service)
    delete(dataset)
    upload = dataset.upload(f"title,text,rating\nNice,Lovely pool.,5\nAwful,Slow lift.,1,stray\nAwful,{body},1,stray\n")
    skipped = pl.read_csv(dataset.api.get(f"/uploads/{upload['id']}/skipped.csv").content)
    assert skipped["text"].to_list() == ["Slow lift.", None]
    assert places_holding(NAME) == set()
