"""How far the sentence sweep is from the machine's limit, in cycles per token at 10 topics.

The limit is a loop that only reads each token's row of counts and multiplies it in, as every exact dense sweep must.
It knows no sentences, and draws and writes nothing.
"""

import time

import numba
import numpy as np
from common import print_table
from peers import first_reviews, sampler
from threadpoolctl import threadpool_limits

from whystars.engine.kernels.lanes import first, load, splat, total
from whystars.engine.kernels.sentence_sweep import sweep_sentences

STEPS, CYCLES_PER_STEP = 10**8, 4
"""A step of `chain` is an integer multiplication and an exclusive or, which take 3 + 1 cycles on x86-64."""


@numba.njit
def chain(value):
    for step in range(STEPS):
        value = (value * value) ^ step
    return value


@numba.njit
def only_read(words, table):
    a = b = c = d = splat(1.0)
    for i in range(0, len(words) - 3, 4):
        a *= load(table, words[np.uint64(i)] * 16) + 1.0
        b *= load(table, words[np.uint64(i + 1)] * 16) + 1.0
        c *= load(table, words[np.uint64(i + 2)] * 16) + 1.0
        d *= load(table, words[np.uint64(i + 3)] * 16) + 1.0
    return first(total(a + b + c + d))


def fastest(call, times):
    seconds = []
    for _ in range(times):
        began = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - began)
    return min(seconds)


def measure(file, hertz):
    model, rng = sampler(first_reviews(file), 10, model="sentence-lda"), np.random.default_rng(0)
    corpus, state = model.given.corpus, model.start(rng)

    def topics():
        counts = (state[name] for name in ("topic", "word_topic", "topic_total", "shares"))
        sweep_sentences(model.batches, model.repeats, *counts, model.word_prior, 10, int(rng.integers(2**63)))

    whole = fastest(lambda: model.sweep(state, rng), 40)
    seconds = [fastest(lambda: only_read(corpus.words, state["word_topic"]), 5), fastest(topics, 3), whole]
    return [file, *(f"{part * hertz / len(corpus.words):.1f}" for part in seconds)]


if __name__ == "__main__":
    hertz = STEPS * CYCLES_PER_STEP / fastest(lambda: chain(3), 4)
    print(f"The clock runs at {hertz / 1e9:.2f} GHz.\n")
    with threadpool_limits(1):
        print_table(
            ["Reviews", "Reading the counts", "Drawing the topics", "A whole sweep"],
            (measure(file, hertz) for file in ("hotels_tripadvisor.csv.gz", "doctors_us.csv.gz")),
        )
