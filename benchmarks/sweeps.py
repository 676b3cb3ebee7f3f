"""Whole sweeps on one thread, against tomotopy on the same tokens."""

import argparse
from collections.abc import Iterator

from common import print_table
from peers import first_reviews, own_sweeps, sampler, tokens_per_second, tomotopy_model
from threadpoolctl import threadpool_limits

ROWS = [
    ("sentence-lda", 10, True),
    ("sentence-lda", 50, True),
    ("sticky-lda", 10, True),
    ("aspects", 10, True),
    ("lda", 10, False),
    ("lda", 50, False),
]


def measure(file: str, count: int | None, only: list[str] | None) -> Iterator[list[object]]:
    reviews = first_reviews(file, count)
    for name, topics, rated in ROWS:
        if only and name not in only:
            continue
        seeds = {"aspects": "none"} if name == "aspects" else {}
        model = sampler(reviews, topics, model=name, use_rating=rated, **seeds)
        tokens, peer = len(model.problem.corpus.words), tomotopy_model(model, supervised=rated)
        run = own_sweeps(model)
        run(1)
        own = tokens_per_second(run, tokens)
        theirs = tokens_per_second(lambda sweeps, peer=peer: peer.train(sweeps, workers=1), tokens)
        label = f"`{name}`" if rated else f"`{name} --no-rating`"
        against = "supervised LDA" if rated else "LDA"
        yield [label, topics, f"{own / 1e6:.1f}", f"{theirs / 1e6:.1f} ({against})", f"{own / theirs:.1f}×"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--file", default="hotels_tripadvisor.csv.gz")
    parser.add_argument("--reviews", type=int, help="use only the first so many")
    parser.add_argument("--model", action="append", help="measure only this model")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        header = ["Model", "Topics", "Million tokens a second", "tomotopy", "Ratio"]
        print_table(header, measure(arguments.file, arguments.reviews, arguments.model))
