"""No review is lost or doubled from one upload to the next, and a deleted one stays out."""

import json
import lzma
import random
from pathlib import Path

import polars as pl
import pytest

import whystars
from support.servers import Service, configured
from support.uploading import Dataset, counts, everything_stored
from whystars.engine.reading.files import rows as file_rows
from whystars.service.datasets import import_jobs, imports, matching
from whystars.service.kit import backups

LONG = "The night porter, Ignatius Quill, shouted at our children and would not give us our room key back."


@pytest.fixture
def dataset(service):
    return Dataset(service)


@pytest.fixture(params=["file", "batch"])
def send(request, dataset):
    """Imports a list of reviews, one way or the other, and returns the report."""

    def send(rows):
        if request.param == "batch":
            return dataset.post(rows).raise_for_status().json()
        return dataset.upload(pl.DataFrame(rows).write_csv())

    return send


def anonymous(*texts):
    return [{"text": text, "rating": 5} for text in texts]


def short(numbers):
    return anonymous(*(f"Stay {number} was fine." for number in numbers))


def numbered(rows):
    return [row | {"id": str(number)} for number, row in enumerate(rows, 1001)]


def demo(start, count):
    return whystars.demo_reviews(400).slice(start, count).select("text", "rating").to_dicts()


def delete(dataset, text):
    review_id = next(key for key, stored in dataset.texts().items() if stored == text)
    dataset.api.delete(f"/datasets/{dataset.id}/reviews/{review_id}").raise_for_status()
    return review_id


def test_nightly_stock_phrases_are_new_reviews_until_a_night_is_sent_again(dataset, send):
    nights = [anonymous("Great!", "Good", new) for new in ("Cold soup.", LONG, "Slow lift.")]
    assert [counts(send(night)) for night in nights] == [(3, 0, 0)] * 3
    assert [counts(send(night)) for night in nights] == [(0, 0, 3)] * 3
    assert counts(send(anonymous("Great!"))) == (1, 0, 0)
    assert counts(send(anonymous("Great!", "Good", "Thin walls."))) == (3, 0, 0)
    assert len(dataset.texts()) == 13


def test_large_batches_of_stock_phrases_do_not_repeat_each_other(dataset):
    phrases = [f"{how} {what}" for how in ("Good", "Great", "Very good") for what in ("service", "value", "staff")]
    for night in range(3):
        rows = anonymous(*random.Random(night).choices(phrases, k=100)) + short([night])
        assert counts(dataset.post(rows).json()) == (101, 0, 0)


@pytest.mark.parametrize("shuffled", [False, True])
def test_overlapping_exports_of_short_reviews_add_only_the_new(send, shuffled):
    send(short(range(50)) + anonymous("Great!") + short(range(50, 60)))
    start = 20 if shuffled else 45
    rows = short(range(start, 50)) + anonymous("Great!") + short(range(50, 90))
    if shuffled:
        random.Random(1).shuffle(rows)
    assert counts(send(rows)) == (30, 0, 61 - start)
    assert counts(send(rows)) == (0, 0, len(rows))


def test_a_growing_file_of_stock_phrases_is_not_doubled(send):
    rows = anonymous("Great!", "Great!", "Bad.", "Great!", "Good")
    assert [send(rows[:size])["added"] for size in (2, 4, 4, 5, 5)] == [2, 2, 0, 1, 0]


def test_other_columns_tell_short_reviews_apart_but_a_new_column_does_not(dataset):
    dataset.upload("text,rating\nGreat!,5\nGood,4\n")
    assert counts(dataset.upload("text,rating,trip\nGreat!,5,solo\nGood,4,solo\n")) == (0, 2, 0)
    assert counts(dataset.upload("text,rating,trip\nGreat!,5,solo\nGood,4,solo\n")) == (0, 0, 2)
    assert counts(dataset.upload("text,rating,trip\nGreat!,5,family\nGood,4,family\n")) == (2, 0, 0)


@pytest.mark.parametrize("small", [False, True], ids=["looked up", "in several batches"])
def test_reviews_with_and_then_without_ids_are_the_same(service_on_both, small, monkeypatch):
    if small:
        monkeypatch.setattr(file_rows, "BATCH_ROWS", 7)
        monkeypatch.setattr(matching, "MAX_BATCH", 7)
        monkeypatch.setattr(imports, "MAX_BATCH", 7)
    dataset, rows = Dataset(service_on_both), demo(0, 20) + anonymous("Great!", "Great!")
    dataset.upload(pl.DataFrame(numbered(rows)).write_csv())
    before = dataset.texts()
    assert counts(dataset.upload(pl.DataFrame(rows).write_csv())) == (0, 0, 22)
    assert counts(dataset.post(rows).json()) == (0, 0, 22)
    assert dataset.texts() == before


def test_reviews_take_ids_that_come_later(dataset, send):
    rows = demo(0, 20) + anonymous("Great!", "Great!")
    send(rows)
    named = send(numbered(rows))
    assert counts(named) == (0, 22, 0)
    assert dataset.undo(named).is_success
    assert counts(send(numbered(rows))) == (0, 22, 0)
    assert counts(send(numbered(rows))) == counts(send(rows)) == (0, 0, 22)
    edited = numbered([rows[0] | {"text": rows[0]["text"] + " They refunded us."}])
    assert counts(send(edited)) == (0, 1, 0)
    path = f"/datasets/{dataset.id}/reviews/1001"
    assert dataset.api.get(path).json()["text"].endswith("refunded us.")
    assert dataset.api.delete(path).status_code == 204
    assert send(edited)["deleted"] == send(rows)["deleted"] == 1
    assert len(dataset.texts()) == 21


def test_a_file_of_other_reviews_under_known_ids_is_asked_about(dataset):
    first, second = (pl.DataFrame(numbered(demo(start, 30))) for start in (0, 30))
    dataset.upload(first.write_csv())
    before = dataset.texts()
    dataset.upload(second.rename({"id": "ref"}).write_csv(), "needs_input", columns=json.dumps({"id": "ref"}))
    dataset.upload(pl.concat([first.head(20), second.tail(10)]).write_csv(), "needs_input")
    upload = dataset.upload(second.write_csv(), "needs_input")
    assert dataset.texts() == before
    dataset.finish(dataset.api.post(f"/uploads/{upload['id']}/columns", json={"id": "none"}))
    assert dataset.upload(first.write_csv())["added"] == dataset.upload(second.write_csv())["added"] == 0
    assert len(dataset.texts()) == 60


def test_a_batch_of_other_reviews_under_known_ids_is_refused(dataset):
    dataset.post(numbered([row | {"item": "Elm"} for row in demo(0, 30)]))
    before, other = dataset.texts(), numbered(demo(30, 30))
    for batch in (other, [other[0] | {"item": "Oak"}]):
        refused = dataset.post(batch)
        assert (refused.status_code, "?id=none" in refused.json()["detail"]) == (409, True)
    assert dataset.texts() == before
    assert counts(dataset.post(other, id="none").json()) == (30, 0, 0)
    assert counts(dataset.post(numbered(demo(60, 30)), id="id").json()) == (0, 30, 0)


def test_real_edits_replace_their_reviews(send):
    rows = numbered(demo(0, 30))
    send(rows)
    corrected = [row | {"text": "Update: " + row["text"].replace(" ", "  ", 1)[:-3] + "!"} for row in rows]
    corrected[0]["text"] = "I take it all back."
    assert counts(send(corrected)) == (0, 30, 0)


@pytest.mark.parametrize("text", [LONG, "Quill was rude."])
@pytest.mark.parametrize("had_id", [False, True])
def test_a_deletion_holds_until_it_is_lifted(dataset, send, text, had_id):
    rows = anonymous(text, "Lovely pool.")
    send(numbered(rows) if had_id else rows)
    review_id = delete(dataset, text)
    for again in (rows, numbered(rows), [{"text": text}], anonymous("Thin walls.", text)):
        report = send(again)
        assert (report["deleted"], sum(counts(report))) == (1, len(again) - 1)
    assert sorted(dataset.texts().values()) == ["Lovely pool.", "Thin walls."]
    assert "Quill" not in everything_stored()
    path = f"/datasets/{dataset.id}/deletions"
    assert dataset.api.get(path, params={"review": "other"}).json() == []
    [deletion] = dataset.api.get(path, params={"review": review_id}).json()
    assert dataset.service.client("viewer").delete(f"/deletions/{deletion['id']}").status_code == 403
    assert dataset.api.delete(f"/deletions/{deletion['id']}").status_code == 204
    assert send(rows[:1])["added"] == 1


def test_a_deletion_holds_for_an_edited_review_and_after_an_undo(service_on_both):
    dataset = Dataset(service_on_both)
    rows = numbered(anonymous(LONG, "Great!", "Lovely pool."))
    upload = dataset.post(rows).json()
    delete(dataset, LONG)
    delete(dataset, "Great!")
    assert dataset.post([rows[0] | {"text": "Quill again."}]).json()["deleted"] == 1
    dataset.undo(upload)
    assert dataset.post(anonymous(LONG, "Great!", "Lovely pool.")).json()["deleted"] == 2
    assert list(dataset.texts().values()) == ["Lovely pool."]


def test_a_deletion_holds_in_an_export_without_the_title_column(dataset):
    dataset.upload(f'title,text,rating\nAwful,"{LONG}",1\nAwful,Thin walls.,1\n')
    for text in dataset.texts().values():
        delete(dataset, text)
    assert dataset.upload(f'text,rating\n"{LONG}",1\nThin walls.,1\n')["deleted"] == 1
    assert list(dataset.texts().values()) == ["Thin walls."]


def test_deleting_a_stock_phrase_keeps_out_nobody_else(dataset, send):
    night = anonymous("Great!", "Good", "Cold soup.")
    send(night)
    deleted_id = delete(dataset, "Great!")
    assert counts(send(anonymous("Great!", "Good", "Slow lift."))) == (3, 0, 0)
    assert deleted_id not in dataset.texts()
    assert (send(night)["deleted"], len(dataset.texts())) == (1, 5)


def test_a_running_import_brings_back_no_review_even_on_its_last_try(dataset, monkeypatch):
    dataset.post(numbered(anonymous(LONG)))
    batches = imports.Import.batches

    def after_a_deletion(run):
        monkeypatch.setattr(imports.Import, "batches", batches)
        delete(dataset, LONG)
        return batches(run)

    monkeypatch.setattr(import_jobs, "TRIES", 1)
    monkeypatch.setattr(imports.Import, "batches", after_a_deletion)
    assert dataset.upload(f'id,text\n1001,"{LONG} Twice."\n1002,Lovely pool.\n')["deleted"] == 1
    assert "Quill" not in everything_stored()


def test_a_deletion_blanks_the_skipped_copies_of_its_review_and_no_others(dataset):
    kept = ["Well kept room", "Well, it was fine until the roof fell in.", "Bed & board was dear."]
    copies = ["Well, it was fine.", '"Well, it was fine."', "Bed &amp; board", f"Title<br>{LONG}"]
    faulty = "".join(f"{text},3,stray\n" for text in kept + copies)
    upload = dataset.upload(f'text,rating\n"Well, it was fine.",3\nBed & board,3\n"{LONG}",3\n{faulty}')
    for text in dataset.texts().values():
        delete(dataset, text)
    later = dataset.upload("text,rating\nFine.,4\nBed &amp; board,3,stray\n")
    for report, blank in ((upload, [False] * 3 + [True] * 4), (later, [True])):
        skipped = pl.read_csv(dataset.api.get(f"/uploads/{report['id']}/skipped.csv").content)
        assert skipped["text"].is_null().to_list() == blank


def test_reviews_of_an_earlier_release_are_found_without_their_ids(tmp_path):
    backup = Path(__file__).parents[1] / "service/earlier/0.2.0/backup.xz"
    (tmp_path / "backup").write_bytes(lzma.decompress(backup.read_bytes()))
    with configured(data_dir=tmp_path, database_url="", broker_url="", threads=1):
        backups.restore(tmp_path / "backup")
        dataset = Dataset(Service())
        dataset.id = dataset.api.get("/datasets").json()[-1]["id"]
        report = dataset.upload(dataset.load().table.drop("id").write_csv())
        assert (report["imported"], report["added"]) == (200, 0)


def test_the_dashboard_shows_what_a_deletion_kept_out_and_offers_to_lift_it(dataset):
    dataset.post(anonymous(LONG))
    delete(dataset, LONG)
    upload = dataset.post(anonymous(LONG)).json()
    [deletion] = dataset.api.get(f"/datasets/{dataset.id}/deletions").json()
    editor, viewer = (dataset.service.client(role, prefix="") for role in ("editor", "viewer"))
    assert "1 kept out as deleted" in viewer.get(f"/uploads/{upload['id']}").text
    lift = f"DELETE /api/v1/deletions/{deletion['id']}"
    assert [lift in client.get(f"/datasets/{dataset.id}").text for client in (editor, viewer)] == [True, False]
