"""What a share link shows once all its reviews are gone."""

import pytest

import whystars
from support import servers
from support.uploading import Dataset


@pytest.mark.parametrize("live", [False, True])
def test_a_link_whose_reviews_were_undone_shows_nothing_of_the_others(service, live):
    dataset = Dataset(service)
    dataset.upload(whystars.demo_reviews(60).select("id", "text", "rating", secret_column="item").write_csv())
    fit_id = servers.fit(service, dataset.id, chains=1, sweeps=10)
    batch = dataset.post([{"text": "Rude staff.", "rating": 1, "item": "Elm", "extra": {"trip": "work"}}]).json()
    links = [
        service.api.post(f"/fits/{fit_id}/shares", json={"live": live}, params=query).json()["url"]
        for query in ({"item": "Elm"}, {"extra:trip": "work"})
    ]
    dataset.undo(batch).raise_for_status()
    by_item, by_lost_column = map(service.client(prefix="").get, links)
    assert (by_item.status_code, "0 reviews" in by_item.text) == (200, True)
    assert (by_lost_column.status_code, "secret_column" in by_lost_column.text) == (404, False)
