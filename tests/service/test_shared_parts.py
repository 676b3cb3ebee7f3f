"""A re-fit that keeps the model stores only what is new, and no fit loses a part that it shares with another."""

import polars as pl
import pytest
from sqlalchemy import func, select

import whystars
from support import servers
from support.programs import configured
from support.stored import assert_same, places_holding
from whystars.engine.result import stored_blocks
from whystars.service.datasets import reviews
from whystars.service.fits import cache, fits, reports, results, stored_parts
from whystars.service.kit import backups, blobs, bulk, schema
from whystars.service.kit.database import transaction
from whystars.service.tables.blobs import BlobChunk

FITTED = 3_000
DEMO = whystars.demo_reviews(FITTED + 30).sample(fraction=1, shuffle=True, seed=0)
DEMO = DEMO.select("text", "rating", id=pl.format("review-{}-end", pl.int_range(pl.len())))


def stored_bytes():
    with transaction() as session:
        return session.scalar(select(func.sum(func.length(BlobChunk.data))))


def opened(fit_id):
    cache.clear()
    with transaction() as session:
        return reports.open_fit(session, fit_id, snapshot=reports.AS_FITTED)


def shared_blobs():
    with transaction() as session:
        return set(blobs.names(session, "fits/shared/"))


def used_blobs(fit_id):
    with transaction() as session:
        return {name for name in stored_parts.StoredParts(session, fits.get_fit(session, fit_id)) if "/" in name}


def test_a_refit_shares_its_blocks_through_a_backup_an_erasure_and_a_deletion(tmp_path, monkeypatch):
    monkeypatch.setattr(stored_blocks, "MEAN_BLOCK_REVIEWS", 100)
    with configured(data_dir=tmp_path / "first", database_url="", broker_url="", threads=1):
        schema.migrate()
        service = servers.Service()
        dataset = servers.upload(service, DEMO.head(FITTED).write_csv().encode())
        first = servers.fit(service, dataset, sample=1_500, aspects="hotels", topics=14, sweeps=None)
        servers.upload(service, DEMO[FITTED:].write_csv().encode(), dataset=dataset)
        size, blocks = stored_bytes(), shared_blobs()
        accepted = service.api.post(f"/fits/{first}/refit").raise_for_status().json()
        service.wait(accepted["job"])
        second, whole = accepted["id"], opened(accepted["id"])
        assert whole.record.sample.inherited
        assert len(blocks) > 15
        assert 1 <= len(shared_blobs() - blocks) <= 3
        assert stored_bytes() - size < size / 4
        backups.back_up(tmp_path / "backup")

    with configured(data_dir=tmp_path / "second", database_url="", broker_url="", threads=1):
        backups.restore(tmp_path / "backup")
        service, blocks, gone = servers.Service(), shared_blobs(), DEMO["id"][700]
        assert_same(opened(second), whole)
        assert places_holding(gone) & blocks
        service.api.delete(f"/datasets/{dataset}/reviews/{gone}").raise_for_status()
        service.run_jobs()
        assert not places_holding(gone)
        assert len(shared_blobs() - blocks) <= 2
        assert opened(first).reviews.height == FITTED - 1

        service.api.delete(f"/fits/{first}").raise_for_status()
        assert len(shared_blobs()) == len(used_blobs(second)) + 1  # And the scorer.
        remaining = whole.subset((whole.reviews["id"] != gone).to_numpy())
        assert opened(second).annotations.mentions.equals(remaining.annotations.mentions)


def test_a_kept_model_loses_the_words_of_an_undone_upload_though_it_loses_no_review(service):
    clean = DEMO.head(FITTED)
    name = pl.when(pl.int_range(pl.len()) < 12).then(pl.lit(" Ask for Zebulon.")).otherwise(pl.lit(""))
    dataset = servers.upload(service, clean.with_columns(pl.col("text") + name).write_csv().encode())
    [named] = service.api.get(f"/datasets/{dataset}/uploads").json()
    first = servers.fit(service, dataset, sample=2_900, aspects="hotels", topics=14, sweeps=None)
    servers.upload(service, clean.with_columns(note=pl.lit("redacted")).write_csv().encode(), dataset=dataset)
    accepted = service.api.post(f"/fits/{first}/refit").raise_for_status().json()
    service.wait(accepted["job"])
    kept = opened(accepted["id"])
    assert (kept.record.sample.inherited, kept.record.sample.edited) == (True, 12)
    assert "zebulon" in kept.scorer.vocabulary.terms

    service.api.post(f"/uploads/{named['id']}/undo").raise_for_status()
    service.run_jobs()
    assert opened(accepted["id"]).reviews.height == FITTED
    assert not places_holding("zebulon")


@pytest.mark.parametrize("meanwhile", ["deleted", "stored"])
def test_a_shared_part_may_come_or_go_between_staging_and_publishing(service_on_both, meanwhile):
    dataset = servers.upload(service_on_both, DEMO.head(100).write_csv().encode())
    fit_id = servers.fit(service_on_both, dataset, sweeps=4)
    fit, blocks = opened(fit_id), shared_blobs()
    with transaction() as session:
        summary = reports.fit_summary(session, fit_id)

    def publish(staged):
        with transaction() as session:
            results.replace_parts(session, fits.get_fit(session, fit_id), summary, staged)

    def stage():
        return results.stage_parts(dataset, fit, summary)

    def remove_shared():
        with transaction() as session:
            blobs.remove(session, "fits/shared/")

    size = stored_bytes()
    if meanwhile == "deleted":
        staged = stage()
        remove_shared()
    else:
        remove_shared()
        staged = stage()
        publish(stage())
    publish(staged)
    assert (shared_blobs(), stored_bytes()) == (blocks, size)
    assert_same(opened(fit_id), fit)


def test_whole_datasets_load_as_single_reviews_do_at_any_revision_in_one_session(service_on_both, monkeypatch):
    monkeypatch.setattr(bulk, "BYTES_AT_ONCE", 200)
    texts = ['He said "no", twice', "one\r\ntwo\n\nthree", "", "\\.", "é早 100%s \\N", "null", "# 1"]
    rows = [
        {"id": f"\ufeff{at}", "text": text, "rating": 1 + at / 3, "extra": {"note": text}}
        | ({"date": "2024-02-29", "item": "NA"} if at % 2 else {})
        for at, text in enumerate(texts)
    ]
    dataset = service_on_both.api.post("/datasets", json={"name": "Odd"}).json()["id"]
    for batch in (rows[:4], [rows[0] | {"text": "Edited."}, *rows[4:]]):
        service_on_both.api.post(f"/datasets/{dataset}/reviews", json=batch).raise_for_status()

    def fetched(revision):
        with monkeypatch.context() as patch, transaction() as session:
            patch.setattr(bulk, "copied_blocks", bulk.fetched_blocks)
            return reviews.load_reviews(session, dataset, revision).table

    assert [fetched(revision).height for revision in (1, 2)] == [4, 7]
    with transaction() as session:
        for revision in (1, 2, 1, None):
            assert reviews.load_reviews(session, dataset, revision).table.equals(fetched(revision))
        service_on_both.api.delete(f"/datasets/{dataset}/reviews/{fetched(2)['id'][0]}").raise_for_status()
        assert reviews.load_reviews(session, dataset, 2).table.height == 6
