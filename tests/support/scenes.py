"""Steps and checks that the service's tests share."""

import functools

import numpy as np

from whystars.engine.core.arrays import unpack
from whystars.engine.demo.reviews import demo_reviews
from whystars.service.kit import blobs
from whystars.service.kit.database import transaction


@functools.cache
def demo_csv(count, seed=0):
    return demo_reviews(count, seed).write_csv().encode()


def start_fit(server, dataset, **settings):
    accepted = server.api.post(f"/datasets/{dataset}/fits", json=settings)
    assert accepted.status_code == 202, accepted.text
    return accepted.json()["id"], accepted.json()["job"]


def checkpoints(fit_id):
    with transaction() as session:
        return [name for name in blobs.names(session, f"fits/{fit_id}/work/") if "labels" not in name]


def same_draws(*fit_ids):
    with transaction() as session:
        first, second = (unpack(blobs.load(session, f"fits/{one}/parts/draws.npz")) for one in fit_ids)
    assert first["stars"].size
    return first.keys() == second.keys() and all(np.array_equal(first[name], second[name]) for name in first)


def check_main_job(server, dataset, fit_id, count):
    """What an analyst reads after a fit of the demo's reviews: top words, drivers with intervals, and states."""
    found = server.api.get(f"/datasets/{dataset}").json()
    assert (found["reviews"], found["current_fit"]) == (count, fit_id)
    summary = server.api.get(f"/fits/{fit_id}/summary").json()
    assert summary["synthetic"]
    assert all(topic["words"] for topic in summary["topics"])
    assert all(driver["low"] <= driver["stars"] <= driver["high"] for driver in summary["drivers"])
    assert min(driver["high"] for driver in summary["drivers"]) < 0
    assert len(summary["states"]) > 1
    reviews = [{"id": "a", "text": "The staff were rude and the room was dirty."}, {"text": ""}]
    scores = server.api.post(f"/datasets/{dataset}/score", json=reviews).json()
    assert [len(scores), scores[0]["id"]] == [2, "a"]
    assert set(scores[0]["aspects"]) == {topic["id"] for topic in summary["topics"]}
