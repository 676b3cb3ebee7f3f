"""Whole sweeps on one thread, against tomotopy and topica on the same tokens."""

import argparse
import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import topica
from common import print_table
from peers import documents, first_reviews, own_sweeps, sampler, tokens_per_second, tomotopy_model
from threadpoolctl import threadpool_limits

from whystars.engine.models.base import Model

ROWS = [
    ("sentence-lda", 10, True),
    ("sentence-lda", 50, True),
    ("sticky-lda", 10, True),
    ("aspects", 10, True),
    ("lda", 10, False),
    ("lda", 50, False),
    ("seeded-lda", 8, False),
    ("factorial-lda", 3, True),
]
HEADER = ["Model", "Topics", "Million tokens a second", "Peer", "Its speed", "Ratio"]


class Speed(NamedTuple):
    model: str
    topics: int
    own: float
    peer: str
    theirs: float

    @property
    def ratio(self) -> float:
        return self.own / self.theirs

    def cells(self) -> list[object]:
        speeds = [f"{speed / 1e6:.1f}" for speed in (self.own, self.theirs)]
        return [f"`{self.model}`", self.topics, speeds[0], self.peer, speeds[1], f"{self.ratio:.1f}×"]


def measure(file: str, count: int | None = None, only: list[str] | None = None) -> Iterator[Speed]:
    os.environ["RAYON_NUM_THREADS"] = "1"
    reviews, peers = first_reviews(file, count), {}
    for name, topics, rated in ROWS:
        if only and name not in only:
            continue
        with threadpool_limits(1):
            model = sampler(reviews, topics, model=name, use_rating=rated)
            tokens, run = len(model.given.corpus.words), own_sweeps(model)
            # Past its first hundred sweeps, factorial-lda takes gradient steps on the word weights too.
            run(100 if name == "factorial-lda" else 1)
            own = tokens_per_second(run, tokens)
            if (task := (tokens, topics, rated)) not in peers:
                peers[task] = peer_speed(name, model, rated, tokens)
        yield Speed(name if rated else f"{name} --no-rating", topics, own, *peers[task])


def peer_speed(name: str, model: Model, rated: bool, tokens: int) -> tuple[str, float]:
    given = model.given
    if name == "seeded-lda":
        seeds = {
            aspect: [term for term, topic in zip(given.vocabulary.terms, given.seed_topic, strict=True) if topic == k]
            for k, aspect in enumerate(given.aspects)
        }
        peer = topica.SeededLDA(seeds, residual=given.topics - len(seeds), num_threads=1)
        corpus = topica.Corpus.from_documents(documents(model, by_unit=True))
        fit = partial(peer.fit, corpus, keep_theta_draws=False, progress=False)
        return "topica SeededLDA", net_tokens_per_second(fit, tokens)
    if name == "factorial-lda":
        peer = topica.FactorialLDA([given.topics, 2], weight_burnin=0)
        fit = partial(peer.fit, topica.Corpus.from_documents(documents(model)), samples=1, progress=False)
        return "topica FactorialLDA", net_tokens_per_second(fit, tokens)
    peer = tomotopy_model(model, supervised=rated)
    speed = tokens_per_second(lambda sweeps: peer.train(sweeps, workers=1), tokens)
    return "tomotopy supervised LDA" if rated else "tomotopy LDA", speed


def net_tokens_per_second(fit: Callable[..., object], tokens: int) -> float:
    """For a peer that always starts afresh: a long fit less a short one, which takes out its set-up."""
    seconds = []
    for sweeps in (10, 30):
        began = time.process_time()
        fit(iters=sweeps)
        seconds.append(time.process_time() - began)
    return 20 * tokens / (seconds[1] - seconds[0])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--file", default="hotels_tripadvisor.csv.gz")
    parser.add_argument("--reviews", type=int, help="use only the first so many")
    parser.add_argument("--model", action="append", help="measure only this model")
    arguments = parser.parse_args()
    print_table(HEADER, (speed.cells() for speed in measure(arguments.file, arguments.reviews, arguments.model)))
