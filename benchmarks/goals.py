"""Every speed goal in one table, with the peers in the same run. It takes about half an hour on two cores."""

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
SWEEP_GOALS = {
    ("sentence-lda", 10): 10,
    ("sentence-lda", 50): 6,
    ("sticky-lda", 10): 5,
    ("aspects", 10): 5,
    ("lda --no-rating", 10): 2,
    ("lda --no-rating", 50): 2,
    ("seeded-lda --no-rating", 8): 2,
    ("factorial-lda", 3): 2,
}


def at_least(measure, goal, values, form="{:.1f}×"):
    return measure, form.format(goal), ", ".join(map(form.format, values)), "yes" if min(values) >= goal else "no"


def at_most(measure, goal, values, form):
    return *at_least(measure, goal, values, form)[:3], "yes" if max(values) <= goal else "no"


def kernels(folder):
    speeds = [list(sweeps.measure(file)) for file in INPUTS.values()]
    for row in zip(*speeds, strict=True):
        model, topics, _, peer, _ = row[0]
        rates = ", ".join(f"{speed.own / 1e6:.0f}" for speed in row)
        part = " without its regression of each kept draw" * (model == "aspects")
        measure = f"`{model}`{part}, {topics} topics, against {peer} ({rates} million tokens a second)"
        yield at_least(measure, SWEEP_GOALS[model, topics], [speed.ratio for speed in row])


def quality(folder):
    for topics in (10, 50):
        shares = [lda_quality.measure(file, 5000, topics).share for file in INPUTS.values()]
        measure = f"`lda`, {topics} topics: share of tomotopy's time to the held-out likelihood of its 500 sweeps"
        yield at_most(measure, 0.5, shares, "{:.2f}")


def start_up(folder):
    yield at_most("`whystars --help`", 0.3, [min(fits.command("--help")[0] for _ in range(3))], "{:.2f} s")
    yield at_most("Compiling, on the very first fit", 30, [fits.compile_seconds(folder)], "{:.0f} s")


def threads(folder):
    fits.fitted(data_file(SMALL), folder, "--sweeps", 10)
    yield at_least(
        "Four chains on two threads against one", 1.8, [fits.thread_gain(data_file(SHORT), folder)], "{:.2f}×"
    )


def service(folder):
    ready, dashboard = fits.service_seconds(data_file(SMALL), folder)
    yield at_most("`whystars up`, until ready", 5, [ready], "{:.1f} s")
    yield at_most(
        "Default fit of the 10,000 US hotel reviews, from upload to dashboard, on running workers",
        15,
        [dashboard],
        "{:.1f} s",
    )


def readers(folder):
    found = pages.measure(seconds=40)
    first = max(found.alone, key=lambda name: found.alone[name][0])
    yield at_most(
        f"The slowest first view on 100,000 reviews, for one reader: {first}", 300, found.alone[first][:1], "{:.0f} ms"
    )
    for load, goal, measure in (
        (found.plain, 300, "Pages and reports seen before, for ten readers while a fit runs"),
        (found.new_filter, 600, "The same, with a new filter on every request"),
    ):
        measure += f": 95th percentile, and the median of the slowest ({load.slowest})"
        yield at_most(measure, goal, [load.p95, load.slowest_median], "{:.0f} ms")
    yield at_least("Scoring through REST, in batches of 5,000", 5000, [found.batch_rate], "{:,.0f} a second")
    yield at_most("Scoring one review: median and 95th percentile", 20, found.one_review, "{:.1f} ms")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (kernels, quality, start_up, threads, service, readers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    chosen = parser.parse_args().parts or parts
    print(f"Where a row has four results, they are of these reviews: {', '.join(INPUTS)}.\n")
    with tempfile.TemporaryDirectory() as scratch:
        rows = (row for name in chosen for row in parts[name](Path(scratch)))
        print_table(["Measure", "Goal", "Result", "Met"], rows)
