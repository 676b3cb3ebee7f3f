"""The time that reading for meaning takes, beside the same work from words alone. It takes about five minutes."""

import os
import tempfile
import time
from pathlib import Path

import fits
import numpy as np
import polars as pl
from common import data_file, print_table

from support import servers
from support.programs import Embedded
from whystars.engine.core.settings import DEFAULT_ENCODER

SEEDS = 0, 1, 2


def service_seconds():
    """From the upload to the dashboard: of the first fit, and of a re-fit with 5% more reviews."""
    table, runs = pl.read_csv(data_file("hotels_us.csv.gz"), infer_schema=False), []
    with tempfile.TemporaryDirectory() as folder, Embedded(folder, threads=os.cpu_count()) as server:
        time.sleep(8)  # Workers load their libraries in the background.
        for seed in SEEDS:
            shuffled, pages = table.sample(fraction=1, shuffle=True, seed=seed), server.client("viewer", prefix="")
            first, more = (part.write_csv().encode() for part in (shuffled.head(-476), shuffled.tail(476)))
            began = time.perf_counter()
            dataset = servers.upload(server, first)
            fit = servers.fit(server, dataset, chains=4, sweeps=None, seed=seed)
            pages.get(f"/fits/{fit}").raise_for_status()
            shown = time.perf_counter()
            servers.upload(server, more, dataset=dataset)
            again = server.api.post(f"/fits/{fit}/refit").raise_for_status().json()
            server.wait(again["job"])
            pages.get(f"/fits/{again['id']}").raise_for_status()
            runs.append([shown - began, time.perf_counter() - shown])
    return [f"{np.mean(run):.1f} s, at worst {max(run):.1f}" for run in zip(*runs, strict=True)]


def column(encoder):
    os.environ["WHYSTARS_ENCODER"] = encoder
    with tempfile.TemporaryDirectory() as folder:
        large = fits.fitted(data_file("doctors_us.csv.gz"), Path(folder))
    return [*service_seconds(), str(large)]


if __name__ == "__main__":
    measures = [
        "9,524 US hotel reviews, from upload to dashboard",
        "5% more, from upload to the re-fit's dashboard",
        "`whystars fit` of 29,698 doctor reviews",
    ]
    print_table(
        ["Measure", "Default", "`--encoder none`"], zip(measures, column(DEFAULT_ENCODER), column("none"), strict=True)
    )
