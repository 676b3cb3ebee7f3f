"""How soon `lda --no-rating` reaches the held-out likelihood that tomotopy has after 500 sweeps, on one thread."""

import argparse
import time
from typing import NamedTuple

import numpy as np
from common import print_table
from peers import first_reviews, tomotopy_model
from threadpoolctl import threadpool_limits

from whystars import FitSettings
from whystars.engine.fitting.preparation import prepare
from whystars.engine.models.lda import Lda
from whystars.engine.text.corpus import encode

PEER_SWEEPS = 500
CHECK_EVERY = 25


class Race(NamedTuple):
    target: float
    theirs: float
    reached: float
    sweeps: int
    own: float

    @property
    def share(self) -> float:
        """Of tomotopy's time. Infinite if its likelihood was not reached in all of that time."""
        return self.own / self.theirs if self.reached >= self.target else np.inf


@threadpool_limits.wrap(1)
def measure(file: str, count: int, topics: int, seed: int = 0) -> Race:
    """Both are scored by one function, from the word probabilities of one state. Scoring is not timed."""
    given = prepare(first_reviews(file, count), FitSettings(model="lda", use_rating=False)).sampling
    model = given.model(topics, given.training_rows)
    held_out = encode(given.tokens.take(given.table["held_out"].to_numpy()), given.vocabulary, "sentence")

    def score(word_probabilities: np.ndarray) -> float:
        parameters = {"word_probabilities": word_probabilities, "share_prior": model.share_prior}
        return Lda.infer(held_out, parameters, Lda.inference_tables(parameters)).log_likelihood.sum() / len(
            held_out.words
        )

    peer = tomotopy_model(model, supervised=False, seed=seed)
    began = time.process_time()
    peer.train(PEER_SWEEPS, workers=1)
    theirs = time.process_time() - began
    table = np.empty((held_out.terms, topics))
    rows = [given.vocabulary.index[term] for term in peer.used_vocabs]
    assert len(rows) == len(table)
    table[rows] = np.column_stack([peer.get_topic_word_dist(topic) for topic in range(topics)])
    target = score(table)

    rng = np.random.default_rng(seed)
    model.sweep(model.start(rng), rng)
    began = time.process_time()
    state, sweeps, reached = Lda(model.given).start(rng), 0, -np.inf
    own = time.process_time() - began
    while reached < target and own < theirs:
        began = time.process_time()
        for _ in range(CHECK_EVERY):
            model.sweep(state, rng)
        own, sweeps = own + time.process_time() - began, sweeps + CHECK_EVERY
        reached = score(model.word_probabilities(state))
    return Race(target, theirs, reached, sweeps, own)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--file", default="hotels_tripadvisor.csv.gz")
    parser.add_argument("--reviews", type=int, default=5000, help="use only the first so many")
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    runs = [(topics, seed) for topics in (10, 50) for seed in range(arguments.seeds)]
    races = ((run, measure(arguments.file, arguments.reviews, *run)) for run in runs)
    print_table(
        ["Topics", "Seed", "tomotopy's likelihood", "Seconds", "Ours", "Sweeps", "Seconds", "Share of its time"],
        ([*run, *(f"{value:.5g}" for value in race), f"{race.share:.2f}"] for run, race in races),
    )
