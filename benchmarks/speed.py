"""Sweeps, start-up and pages in one table, with the peers in the same run. It takes a quarter of an hour."""

import argparse
import tempfile
from pathlib import Path

import fits
import lda_quality
import pages
import sweeps
from common import data_file, print_table

LONG, SHORT, SMALL = "hotels_tripadvisor.csv.gz", "doctors_us.csv.gz", "hotels_us.csv.gz"
INPUTS = {"TripAdvisor": LONG, "doctors": SHORT, "US hotels": SMALL, "restaurants": "gold/restaurants_cebab.csv.gz"}
SWEPT_LONG_REVIEWS = 20_000
"""The peers need minutes to sweep all of the long reviews. sweeps.py does that."""


def result(measure, values, form="{:.1f}×"):
    return measure, ", ".join(map(form.format, values))


def kernels(folder):
    speeds = [list(sweeps.measure(file, SWEPT_LONG_REVIEWS if file == LONG else None)) for file in INPUTS.values()]
    for row in zip(*speeds, strict=True):
        model, topics, _, peer, _ = row[0]
        rates = ", ".join(f"{speed.own / 1e6:.0f}" for speed in row)
        part = " without its regression of each kept draw" * (model == "aspects")
        measure = f"`{model}`{part}, {topics} topics, against {peer} ({rates} million tokens a second)"
        yield result(measure, [speed.ratio for speed in row])


def quality(folder):
    for topics in (10, 50):
        shares = [lda_quality.measure(file, 5000, topics).share for file in INPUTS.values()]
        measure = f"`lda`, {topics} topics: share of tomotopy's time to the held-out likelihood of its 500 sweeps"
        yield result(measure, shares, "{:.2f}")


def start_up(folder):
    yield result("`whystars --help`", [min(fits.command("--help")[0] for _ in range(3))], "{:.2f} s")
    yield result("Compiling, on the very first fit", [fits.compile_seconds(folder)], "{:.0f} s")


def threads(folder):
    fits.fitted(data_file(SMALL), folder, "--sweeps", 10)
    yield result("Four chains on two threads against one", [fits.thread_gain(data_file(SHORT), folder)], "{:.2f}×")


def service(folder):
    ready, dashboard = fits.service_seconds(data_file(SMALL), folder)
    yield result("`whystars up`, until ready", [ready], "{:.1f} s")
    yield result(
        "Default fit of the 10,000 US hotel reviews, from upload to dashboard, on running workers",
        [dashboard],
        "{:.1f} s",
    )


def readers(folder):
    found = pages.measure(seconds=40)
    first = max(found.alone, key=lambda name: found.alone[name][0])
    yield result(
        f"The slowest first view on 100,000 reviews, for one reader: {first}", found.alone[first][:1], "{:.0f} ms"
    )
    for load, measure in (
        (found.plain, "Pages and reports seen before, for ten readers while a fit runs"),
        (found.new_filter, "The same, with a new filter on every request"),
    ):
        measure += f": 95th percentile, and the median of the slowest ({load.slowest})"
        yield result(measure, [load.p95, load.slowest_median], "{:.0f} ms")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (kernels, quality, start_up, threads, service, readers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    chosen = parser.parse_args().parts or parts
    print(f"Where a row has four results, they are of these reviews: {', '.join(INPUTS)}.\n")
    with tempfile.TemporaryDirectory() as scratch:
        rows = (row for name in chosen for row in parts[name](Path(scratch)))
        print_table(["Measure", "Result"], rows)
