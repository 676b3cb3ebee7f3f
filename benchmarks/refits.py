"""Five re-fits on growing real reviews: how many topics keep their ids, and the time against a fresh fit."""

import argparse
import time

from common import data_file, print_table

import whystars


def timed(reviews, **settings):
    began = time.perf_counter()
    return whystars.fit(reviews, **settings), time.perf_counter() - began


def refits(file):
    everything = whystars.read_reviews(data_file(file))
    table = everything.table.sort("date", maintain_order=True)
    grown = [whystars.Reviews(table.head(round(len(table) * 0.9**step)), everything.scale) for step in range(5, -1, -1)]
    fit = whystars.fit(grown[0])
    for reviews in grown[1:]:
        before = fit.record.topics
        fit, seconds = timed(reviews, previous=fit)
        kept = set(fit.record.topic_changes.kept)
        seeded = [topic.id in kept for topic in before if topic.seeds]
        stable = [topic.id in kept for topic in before if not topic.seeds and not topic.tentative]
        fresh = timed(reviews)[1]
        counts = (f"{sum(group)} of {len(group)}" for group in (seeded, stable))
        yield [f"{len(reviews):,}", *counts, fit.record.verdict.level, f"{seconds:.1f}", f"{seconds / fresh:.2f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--file", default="hotels_us.csv.gz")
    header = ["Reviews, 10% new", "Aspects kept", "Stable free topics kept", "Verdict", "Seconds", "Of a fresh fit"]
    print_table(header, refits(parser.parse_args().file))
