"""Whole fits through the command line and the service: threads, start-up, and the default fit beside tomotopy."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from common import data_file, print_table
from peers import first_reviews, sampler, tomotopy_model

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import whystars
from support import servers
from support.programs import Embedded

COMMAND = Path(sys.executable).with_name("whystars")
HOTELS = "hotels_tripadvisor.csv.gz"


def command(*arguments, **environment):
    """Seconds and peak gigabytes of one command."""
    began = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([COMMAND, *map(str, arguments)], env=os.environ | environment, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"whystars {arguments[0]} failed.")
    return time.perf_counter() - began, usage.ru_maxrss / 2**20


def fitted(file, folder, *options):
    seconds, memory = command("fit", file, "--out", folder / "out", *options)
    return seconds, memory, json.loads((folder / "out/summary.json").read_text())


def start_up(folder):
    yield "`whystars --help`", f"{min(command('--help')[0] for _ in range(3)):.2f} s"
    whystars.demo_reviews(500).write_csv(folder / "small.csv")
    short = "fit", folder / "small.csv", "--out", folder / "out", "--sweeps", 10
    cold, warm = (command(*short, NUMBA_CACHE_DIR=str(folder / "cache"))[0] for _ in range(2))
    yield "Compiling, on the very first fit", f"{cold - warm:.0f} s"


def threads(folder):
    options = "--model", "sentence-lda", "--sweeps", 200, "--threads"
    one, two = (fitted(data_file("hotels_us.csv.gz"), folder, *options, n)[2]["sampling_seconds"] for n in (1, 2))
    yield "Four chains on two threads, against one thread", f"{one / two:.2f}×"


def service(folder):
    began = time.perf_counter()
    with Embedded(folder) as server:
        yield "`whystars up`, until ready", f"{time.perf_counter() - began:.1f} s"
        time.sleep(8)  # Workers load their libraries in the background.
        began = time.perf_counter()
        dataset = servers.upload(server, data_file("hotels_us.csv.gz").read_bytes(), "reviews.csv.gz")
        fit = servers.fit(server, dataset, chains=4, sweeps=None)
        server.client("viewer", prefix="").get(f"/fits/{fit}").raise_for_status()
        yield "Default fit of 10,000 reviews, from upload to dashboard", f"{time.perf_counter() - began:.1f} s"


def default(folder):
    seconds, memory, summary = fitted(data_file(HOTELS), folder)
    peer = tomotopy_model(sampler(first_reviews(HOTELS), 10, model="sentence-lda"), supervised=True)
    peer.train(10, workers=2)
    began = time.perf_counter()
    peer.train(20, workers=2)
    theirs = 50 * (time.perf_counter() - began)
    yield "Default fit of 100,000 reviews", f"{seconds:.0f} s, {memory:.1f} GB, {summary['verdict']['level']}"
    measure = "Against 1,000 sweeps of tomotopy's supervised LDA on both cores (10 topics, extrapolated from 20 sweeps)"
    yield measure, f"{theirs:.0f} s: {theirs / seconds:.1f}× sooner"


def million(folder):
    """The real doctor reviews, repeated under new ids."""
    reviews, seconds = pl.read_csv(data_file("doctors_us.csv.gz")), []
    for count in (100_000, 1_000_000):
        table = reviews.sample(count, with_replacement=True, seed=0).with_columns(id=pl.int_range(count))
        table.write_csv(folder / "many.csv")
        del table
        took, memory, summary = fitted(folder / "many.csv", folder)
        seconds.append(took)
        yield (
            f"Default fit, {count:,} doctor reviews",
            f"{took:.0f} s, {memory:.1f} GB, {summary['verdict']['level']}",
        )
    yield "A million against 100,000", f"{seconds[1] / seconds[0]:.1f}×"


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start_up, threads, service, default, million)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all but million")
    with tempfile.TemporaryDirectory() as scratch:
        chosen = parser.parse_args().parts or list(parts)[:-1]
        print_table(["Measure", "Result"], (row for name in chosen for row in parts[name](Path(scratch))))
