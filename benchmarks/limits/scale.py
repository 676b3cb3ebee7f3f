"""Many reviews on Postgres and Redis: the time and memory of an import, a fit, reports and a re-fit with 1% new.

Long reviews are copies of the TripAdvisor ones with synthetic dates, states and items. Each copy ends in a sentence of
its own, so that none is spared a reading. Short reviews are synthetic.

Every report and page is asked for with a period that no request had before, then for one theme where it takes one, and
then with a new question as well. A first round on a single month opens the encoder and loads the kernels.
"""

import argparse
import itertools
import random
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pages
import polars as pl
import psutil
from common import data_file, print_table

import whystars
from support.programs import Cluster, Postgres, Redis

UPLOAD_REVIEWS = {"long": 500_000, "short": 2_500_000}
SLOWEST = 4
ONE_MONTH = {"from": "2023-06", "to": "2023-06"}
QUESTIONS = [
    f"{subject}{when}"
    for when in ("", " at night", " in the morning", " for a family", " on arrival", " at the weekend")
    for subject in ("pets", "parking", "the pool", "air conditioning", "breakfast", "the lift", "a smell", "noise")
]
"""More than a fit remembers the answers to, so that each has to be searched for."""


def files(kind, count, first_id=0):
    real = pages.make_reviews(min(count, UPLOAD_REVIEWS[kind])) if kind == "long" else None
    for start in range(first_id, first_id + count, UPLOAD_REVIEWS[kind]):
        size = min(UPLOAD_REVIEWS[kind], first_id + count - start)
        table = whystars.demo_reviews(size, seed=start) if real is None else real.head(size)
        table = table.with_columns(id=pl.int_range(size) + start)
        if real is None:  # The same five years and hotel as the long ones have, since the reports ask for those.
            table = table.with_columns(
                date=pl.lit(pages.FIRST_DAY) + pl.duration(days=pl.col("id") % (5 * 365)),
                item=pl.format("Synthetic hotel {}", pl.col("item").rank("dense")),
            )
        else:
            table = table.with_columns(text=pl.format("{} We had room {}.", "text", "id"))
        yield table.write_csv().encode()


def own_memory(process):
    """Resident bytes, less the pages of mapped files, which the operating system drops when memory is short."""
    with suppress(psutil.NoSuchProcess):
        memory = process.memory_info()
        return memory.rss - memory.shared
    return 0


@contextmanager
def measured(cluster, result):
    """Adds the seconds, and the most gigabytes that any one process of the service had, to `result`."""
    parents = [psutil.Process(program.process.pid) for program in cluster.programs.values()]
    done, peaks, began = threading.Event(), [0], time.perf_counter()

    def watch():
        while not done.wait(0.25):
            peaks.extend(own_memory(one) for parent in parents for one in [parent, *parent.children(recursive=True)])

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()
    result += [time.perf_counter() - began, max(peaks) / 1e9]


def run_job(cluster, path, **options):
    accepted = cluster.api.post(path, timeout=600, **options).raise_for_status().json()
    while (job := cluster.job(accepted["job"]))["status"] in ("queued", "running"):
        time.sleep(0.3)
    assert job["status"] == "succeeded", job
    return accepted["id"]


def time_requests(client, targets, filters, questions=None):
    """By name, the seconds that each takes with the next of the `filters` and `questions`, or else its refusal."""
    times = {}
    for name, path, query in targets:
        asked = {"q" if name.startswith("report /ask") else "about": next(questions)} if questions else {}
        start = time.perf_counter()
        answer = client.get(path, params=query | next(filters) | asked, timeout=600)
        seconds = time.perf_counter() - start
        times[name + " with a question" * bool(asked)] = seconds if answer.is_success else answer
    return times


def measure_reports(cluster, dataset, fit):
    """Each row's name, seconds and gigabytes."""
    outcomes = ("outcomes.csv", data_file("state_outcomes.csv").read_bytes())
    outside = pages.post(cluster, f"{dataset}/measures", files={"file": outcomes})["id"]
    themes = cluster.api.get(f"/fits/{fit}/themes", params={"kind": "complaint"}).raise_for_status().json()["themes"]
    theme = max(themes, key=lambda one: one["reviews"])["id"] if themes else None
    plain, asking = pages.find_targets(fit, outside, theme), []
    if cluster.api.get(f"/fits/{fit}/ask-sentences", params={"q": "towels", **ONE_MONTH}, timeout=600).is_success:
        asking = pages.find_targets(fit, outside, questions=True)
    client, rng, questions = cluster.client("viewer", prefix=""), random.Random(0), itertools.cycle(QUESTIONS)

    with measured(cluster, figures := []):
        time_requests(client, plain, itertools.repeat(ONE_MONTH))
        time_requests(client, [one for one in asking if "/ask" in one[0]], itertools.repeat(ONE_MONTH), questions)
    yield "A first round of all reports and pages, on one month", figures
    filters = (pages.new_filter(rng) for _ in itertools.count())
    with measured(cluster, figures := []):
        times = time_requests(client, plain, filters) | time_requests(client, asking, filters, questions)
    for name in [name for name, seconds in times.items() if not isinstance(seconds, float)]:
        refusal = times.pop(name)  # As when a question leaves one hotel no review.
        print(f"Left out: {name} gave {refusal.status_code}, {refusal.text[-150:]!r}", file=sys.stderr)
    for kind, label in (("report", "reports"), ("page", "pages"), ("", "reports and pages")):
        own = {name: seconds for name, seconds in times.items() if name.startswith(kind)}
        median, p95 = np.percentile(list(own.values()), [50, 95])
        yield f"{len(own)} {label} with a new filter: 95th percentile", [p95, figures[1]]
        yield f"The median of those {label}", [median, figures[1]]
        for name in sorted(own, key=own.get, reverse=True)[: SLOWEST if kind else 0]:
            yield f"Slowest: {name}", [own[name], figures[1]]


def measure(cluster, kind, count, settings):
    def row(name, figures):
        return name, f"{figures[0]:.2f}", f"{figures[1]:.1f}"

    def described(fit):
        summary = cluster.api.get(f"/fits/{fit}/summary").json()
        return f"{summary['verdict']['level']}, held-out R² {summary['holdout']['r2']:.3f}"

    dataset = "/datasets/" + cluster.api.post("/datasets", json={"name": "Benchmark"}).json()["id"]
    uploads = []
    for content in files(kind, count):
        with measured(cluster, uploads):
            run_job(cluster, f"{dataset}/uploads", files={"file": ("reviews.csv", content)})
    yield row("Import", [sum(uploads[::2]), max(uploads[1::2])])
    with measured(cluster, figures := []):
        fit = run_job(cluster, f"{dataset}/fits", json=settings)
    yield row(f"Fit ({described(fit)})", figures)
    with measured(cluster, figures := []):
        cluster.api.get(f"/fits/{fit}/filters", timeout=600).raise_for_status()
    yield row("The API opens the fit", figures)

    yield from (row(*each) for each in measure_reports(cluster, dataset, fit))

    [content] = files(kind, count // 100, first_id=count)
    run_job(cluster, f"{dataset}/uploads", files={"file": ("more.csv", content)})
    with measured(cluster, figures := []):
        again = run_job(cluster, f"/fits/{fit}/refit")
    yield row(f"Re-fit with 1% new ({described(again)})", figures)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["long", "short"])
    parser.add_argument("reviews", type=int)
    parser.add_argument("--encoder", help="none, to fit from words alone")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        Postgres() as postgres,
        Redis(Path(scratch)) as redis,
        Cluster(scratch, postgres, redis, lease_seconds=60, tick_seconds=5, threads=2) as cluster,
    ):
        rows = measure(cluster, options.kind, options.reviews, {"encoder": options.encoder})
        print_table(["Step", "Seconds", "GB in any process"], rows)


if __name__ == "__main__":
    main()
