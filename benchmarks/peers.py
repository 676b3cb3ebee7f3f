"""The same tokens for whystars and for its peers, and tokens per second for each."""

import time
from collections.abc import Callable

import numpy as np
import tomotopy
from common import data_file

from whystars import FitSettings, read_reviews
from whystars.engine.fitting.preparation import prepare
from whystars.engine.models.base import Model
from whystars.engine.reading import Reviews

WARM_UP = 20
"""Sweeps before timing. Every sampler here is slower while its topics are still random."""


def first_reviews(name: str, count: int | None = None) -> Reviews:
    reviews = read_reviews(data_file(name))
    return Reviews(reviews.table.head(count or len(reviews)), reviews.scale)


def sampler(reviews: Reviews, topics: int, **settings: object) -> Model:
    given = prepare(reviews, FitSettings(topics=topics, **settings)).sampling
    return given.model(topics, given.training_rows)


def documents(model: Model, by_unit: bool = False) -> list[list[str]]:
    """Each review that the sampler sees, or each sentence, as its terms."""
    corpus, terms = model.given.corpus, np.array(model.given.vocabulary.terms, object)
    starts = corpus.unit_start if by_unit else corpus.unit_start[corpus.review_start]
    return [part.tolist() for part in np.split(terms[corpus.words], starts[1:-1])]


def tomotopy_model(model: Model, supervised: bool, seed: int = 0) -> tomotopy.LDAModel:
    """With the sampler's priors, and at its fastest: a linear response and no tuning of the priors."""
    given = model.given
    priors = {"k": given.topics, "alpha": 5 / given.topics, "eta": 100 / given.corpus.terms, "seed": seed}
    peer = tomotopy.SLDAModel(vars="l", **priors) if supervised else tomotopy.LDAModel(**priors)
    peer.optim_interval = 0
    for words, rating in zip(documents(model), given.table["rating"].fill_null(np.nan), strict=True):
        peer.add_doc(words, **({"y": [rating]} if supervised else {}))
    return peer


def own_sweeps(model: Model) -> Callable[[int], None]:
    rng = np.random.default_rng(0)
    state = model.start(rng)

    def run(sweeps: int) -> None:
        for _ in range(sweeps):
            model.sweep(state, rng)

    return run


def tokens_per_second(run: Callable[[int], object], tokens: int, seconds: float = 2.0) -> float:
    """`run(n)` makes n whole sweeps on one thread. The seconds are CPU time."""
    began = time.process_time()
    run(WARM_UP)
    sweeps = max(5, round(seconds * WARM_UP / (time.process_time() - began)))
    began = time.process_time()
    run(sweeps)
    return sweeps * tokens / (time.process_time() - began)
