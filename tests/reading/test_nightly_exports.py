"""A column that changes with every export stores no review again."""

import numpy as np
import polars as pl
import pytest
from sqlalchemy import func, select

from support.uploading import Dataset, counts
from whystars.service.datasets.unchanged import unchanged_keys
from whystars.service.kit import blobs
from whystars.service.kit.database import transaction
from whystars.service.tables.reviews import Review


@pytest.fixture
def dataset(service_on_both):
    return Dataset(service_on_both)


def export(reviews, ids=True, **columns):
    """Every other review has only a rating, and no date or author."""
    rows = [
        {"review_id": f"r{n}", "rating": 1 + n % 5, "service": 1.5 + n % 4, "trip": "solo"}
        | ({"text": f"Room {n} was quiet and clean.", "date": "2025-03-01"} if n % 2 == 0 else {})
        | {name: cell(n) for name, cell in columns.items()}
        for n in range(reviews)
    ]
    return pl.DataFrame(rows).drop([] if ids else "review_id").write_csv()


def versions(dataset):
    with transaction() as session:
        return session.scalar(select(func.count()).where(Review.dataset_id == dataset.id))


@pytest.mark.parametrize("ids", [True, False])
def test_a_column_named_for_the_export_changes_nothing(dataset, ids):
    def night(day, reviews, **more):
        return dataset.upload(export(reviews, ids, exportedAt=lambda n: f"2025-04-0{day}T02:00:{n:02}Z", **more))

    first, second = night(1, 20), night(2, 24)
    assert (counts(second), versions(dataset)) == ((4, 0, 20), 24)
    assert "'exportedAt' changes with every export" in second["notes"][-1]
    assert counts(night(3, 24, trip=lambda n: "solo" if n else "family")) == (0, 1, 23)
    dataset.undo(first)
    assert len(dataset.texts()) == 24


def test_any_other_column_of_numbers_is_stored_three_times_at_most(dataset):
    nights = [counts(dataset.upload(export(20, False, age=lambda n, day=day: n + 30 * day))) for day in range(5)]
    assert nights == [(20, 0, 0), (0, 20, 0), (0, 20, 0), (0, 0, 20), (0, 0, 20)]


def test_a_column_of_words_can_be_corrected_again_and_again(dataset):
    for trip in ("solo", "family", "couple", "business"):
        dataset.upload(export(10, trip=lambda n, trip=trip: trip))
        assert set(dataset.load().table["extra:trip"]) == {trip}


def test_the_list_of_repeated_reviews_is_small_and_an_earlier_releases_is_read(dataset):
    dataset.upload(export(4000))
    upload = dataset.upload(export(4000))["id"]
    with transaction() as session:
        folder, keys = f"uploads/{upload}/unchanged/", unchanged_keys(session, upload)
        assert len(keys) == 4000
        assert sum(len(blobs.load(session, name)) for name in blobs.names(session, folder)) < 200
        blobs.remove(session, folder)
        blobs.save(session, dataset.id, f"{folder}4000", np.array(list(keys), "<i8").tobytes())
        assert unchanged_keys(session, upload) == keys
