"""The time of Palese and Piccoli's grid: 150 models of 8 topics and 1,000 sweeps, on 669,000 sentences.

By default it is extrapolated from a few short cells. `--cells 10 --sweeps 1000` runs ten cells at full length.
"""

import argparse
import time
from dataclasses import replace

import numpy as np
import polars as pl
from common import data_file, print_table

import whystars
from whystars.engine.core.machine import usable_cores
from whystars.engine.gold.gold_sets import sentence_spans

SENTENCES, CELLS, SWEEPS = 669_000, 150, 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=2)
    parser.add_argument("--sweeps", type=int, default=100)
    parser.add_argument("--threads", type=int, default=usable_cores())
    arguments = parser.parse_args()
    table = pl.read_csv(data_file("hotels_tripadvisor.csv.gz"), columns=["id", "text"])
    reviews = whystars.read_reviews(table, rating="none")
    # A fit holds out a tenth of its reviews, so the sampler sees about SENTENCES of these.
    reviews = replace(
        reviews, table=reviews.table.head(sentence_spans(reviews.table["text"])["row"][SENTENCES * 10 // 9])
    )

    def run(reviews, cells, sweeps):
        return whystars.search_grid(
            reviews,
            data_file("gold/hotels_sentences.csv"),
            aspects=data_file("../aspects/hotel.toml"),
            topics=8,
            sweeps=sweeps,
            share_priors=np.linspace(0.001, 1.5, cells).tolist(),
            word_priors=[6.3],
            seed_weights=[0.03],
            threads=arguments.threads,
        )

    run(replace(reviews, table=reviews.table.head(300)), 1, 2)
    start, cpu_start = time.perf_counter(), time.process_time()
    report = run(reviews, arguments.cells, arguments.sweeps)
    wall, cpu = time.perf_counter() - start, time.process_time() - cpu_start

    at_once = min(arguments.threads, arguments.cells)
    sampling = np.mean([cell.sampling_seconds for cell in report.cells])
    rest = wall / np.ceil(arguments.cells / at_once) - sampling
    cell = rest + sampling * SWEEPS / arguments.sweeps
    print(f"{len(reviews):,} reviews; {arguments.cells} cells of {arguments.sweeps} sweeps, {at_once} at once.\n")
    print_table(
        ["Measure", "Time"],
        [
            ["Measured cells", f"{wall:.0f} s ({cpu:.0f} CPU seconds)"],
            ["One cell: a sweep", f"{1000 * sampling / arguments.sweeps:.0f} ms"],
            ["One cell: tokenising, reading the reviews and scoring", f"{rest:.1f} s"],
            [
                f"{CELLS} cells of {SWEEPS:,} sweeps, {at_once} at once (extrapolated)",
                f"{CELLS * cell / at_once / 60:.0f} min",
            ],
        ],
    )


if __name__ == "__main__":
    main()
