"""A seed gives the same fit, however the work is split or interrupted."""

import random
from typing import get_args

import numpy as np
import pytest

from support.stored import assert_same
from whystars import FitSettings
from whystars.engine.core.settings import ModelName
from whystars.engine.fitting.run import FitRun, fit_reviews
from whystars.engine.models.sentence_lda import SentenceLda
from whystars.engine.sampling import loop

MODELS = get_args(ModelName)


class StopError(Exception):
    pass


@pytest.mark.parametrize("model", MODELS)
def test_a_fit_that_is_stopped_again_and_again_on_threads_equals_an_unbroken_one(reviews, model, monkeypatch):
    settings = FitSettings(model=model, chains=3, sweeps=24, seed=5)
    unbroken = fit_reviews(reviews, settings, threads=1)

    monkeypatch.setattr(loop, "SLICE_SECONDS", 0.001)
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)

    class Failing(loop.MemoryCheckpoints):
        saves = stops = 0

        def save(self, name, data):
            super().save(name, data)
            self.saves += 1
            if self.saves in (2, 5, 8, 11):
                self.stops += 1
                raise StopError

    store, resumed = Failing(), None
    while resumed is None:
        try:
            resumed = FitRun(reviews, settings, checkpoints=store, threads=3).finish()
        except StopError:
            continue
    assert store.stops == 4
    assert_same(unbroken, resumed)


def test_workers_that_take_pieces_in_any_order_and_twice_give_the_same_fit(reviews):
    settings, store = FitSettings(chains=2, sweeps=30), loop.MemoryCheckpoints()
    workers = [FitRun(reviews, settings, checkpoints=store) for _ in range(2)]
    while tasks := workers[0].pending():
        for task in random.Random(0).sample(tasks * 2, 2 * len(tasks)):
            workers.reverse()
            workers[0].advance([task])
    assert_same(workers[1].finish(), fit_reviews(reviews, settings))


def test_another_seed_gives_other_draws(reviews):
    first, second = (fit_reviews(reviews, FitSettings(chains=1, sweeps=10, seed=seed)) for seed in (1, 2))
    assert not np.array_equal(first.draws["stars"], second.draws["stars"])


@pytest.mark.parametrize("sweeps", [1, 2, 7])
def test_the_sweeps_asked_for_are_the_sweeps_made(reviews, sweeps, monkeypatch):
    sizes, sweep = [], SentenceLda.sweep
    monkeypatch.setattr(
        SentenceLda, "sweep", lambda model, *rest: (sizes.append(model.given.reviews), sweep(model, *rest))
    )
    record = fit_reviews(reviews, FitSettings(model="sentence-lda", chains=2, sweeps=sweeps)).record
    assert record.sweeps == sweeps
    assert sizes.count(record.reviews) == 2 * sweeps


def test_progress_only_rises(reviews):
    seen = []
    fit_reviews(reviews, FitSettings(chains=2, sweeps=20), progress=lambda done, stage: seen.append(done))
    assert seen == sorted(seen)
    assert 0 <= seen[0] < 0.1 < 0.9 < seen[-1] <= 1
