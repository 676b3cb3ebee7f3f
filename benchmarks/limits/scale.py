"""Many reviews on Postgres and Redis: the time and memory of an import, a fit, reports and a re-fit with 1% new.

Long reviews are copies of the TripAdvisor ones with synthetic dates, states and items. Each copy ends in a sentence of
its own, so that none is spared a reading. Short reviews are synthetic.
"""

import argparse
import random
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pages
import polars as pl
import psutil
from common import print_table

import whystars
from support.programs import Cluster, Postgres, Redis

UPLOAD_REVIEWS = {"long": 500_000, "short": 2_500_000}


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
    yield
    done.set()
    result += [time.perf_counter() - began, max(peaks) / 1e9]


def run_job(cluster, path, **options):
    accepted = cluster.api.post(path, timeout=600, **options).raise_for_status().json()
    while (job := cluster.job(accepted["job"]))["status"] in ("queued", "running"):
        time.sleep(0.3)
    assert job["status"] == "succeeded", job
    return accepted["id"]


def measure(cluster, kind, count, settings):
    def row(name, figures):
        return name, f"{figures[0]:.1f}", f"{figures[1]:.1f}"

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

    client, rng = cluster.client("viewer", prefix=""), random.Random(0)
    reports = [one for one in pages.find_targets(fit, None) if one[0].startswith("report") and "outside" not in one[0]]
    with measured(cluster, figures := []):
        times = {
            name: pages.milliseconds(client.get, path, params=query | pages.new_filter(rng), timeout=600) / 1000
            for name, path, query in reports
        }
    slowest = ", ".join(f"{name.split()[1]} {times[name]:.1f}" for name in sorted(times, key=times.get)[:-4:-1])
    middle = np.median(list(times.values()))
    yield row(f"Median of {len(times)} reports with a new filter (slowest: {slowest})", [middle, figures[1]])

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
