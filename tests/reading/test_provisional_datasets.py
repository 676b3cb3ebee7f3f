"""A dataset that was made for a file."""

from datetime import timedelta

from support.uploading import Dataset
from whystars.service.datasets import discarding


def test_a_provisional_dataset_goes_unless_reviews_arrive(service_on_both, monkeypatch):
    api = service_on_both.api
    refused, waiting, filled, plain = (Dataset(service_on_both, provisional=n < 3) for n in range(4))
    refused.upload(b"%PDF-1.7\n", "failed")
    waiting.upload("text,date\nFine.,03/04/2026\n", "needs_input")
    filled.undo(filled.upload("text\nFine.\n"))
    assert {one["id"] for one in api.get("/datasets").json()} == {waiting.id, filled.id, plain.id}
    discarding.remove_abandoned()
    assert api.get(f"/datasets/{refused.id}").status_code == 200  # Its page still says why the file was refused.
    monkeypatch.setattr(discarding, "ABANDONED_AFTER", timedelta(0))
    discarding.remove_abandoned()
    found = [api.get(f"/datasets/{one.id}").status_code for one in (refused, waiting, filled, plain)]
    assert found == [404, 200, 200, 200]
