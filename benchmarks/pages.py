"""How long pages, reports and scoring take through a real `whystars up`, on 100,000 reviews.

The reviews are real TripAdvisor texts and ratings, repeated as needed, with synthetic dates, states and items.
Ten readers each open something, pause for a second on average, and go on, while another fit runs.
"""

import argparse
import random
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from pathlib import Path

import httpx
import numpy as np
import polars as pl
from common import data_file, print_table

from whystars.engine.reading.states import STATE_NAMES

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.programs import Embedded, until

READERS = 10
FIRST_DAY = date(2019, 1, 1)
PAGES = ["", "/drivers", "/topics", "/map", "/trends", "/changes", "/compare", "/reviews", "/method"]
REPORTS = {
    "/overview": {},
    "/drivers": {},
    "/what-if": {"topic": "service", "change": -0.5},
    "/topics": {},
    "/sentences": {"topic": "service", "polarity": "complaint"},
    "/reviews": {"q": "noisy"},
    "/trends": {},
    "/comparison": {"segment.state": "CA"},
    "/method": {},
}


def make_reviews(count):
    real = pl.read_csv(data_file("hotels_tripadvisor.csv.gz"), columns=["text", "rating"]).drop_nulls()
    rng, states = np.random.default_rng(0), np.array(list(STATE_NAMES)[:50])
    item = rng.integers(1500, size=count)
    return real[np.arange(count) % real.height].with_columns(
        id=np.arange(count),
        date=np.datetime64(FIRST_DAY) + rng.integers(5 * 365, size=count),
        item=pl.Series([f"Synthetic hotel {number}" for number in item]),
        state=states[item % len(states)],
    )


def post(server, path, **options):
    return server.api.post(path, **options).raise_for_status().json()


def milliseconds(call, *arguments, **options):
    start = time.perf_counter()
    call(*arguments, **options).raise_for_status()
    return 1000 * (time.perf_counter() - start)


def new_filter(rng):
    """Keeps from a fifth to all of the reviews, and is all but sure not to be cached."""
    start, end = (FIRST_DAY + timedelta(rng.randrange(730) + offset) for offset in (0, 1095))
    return {"from": str(start), "to": str(end)}


def read(server, targets, seconds, fresh, seed):
    rng, times = random.Random(seed), []
    deadline = time.monotonic() + seconds
    with httpx.Client(base_url=server.url, headers=server.api.headers, timeout=120, trust_env=False) as client:
        while (pause := rng.expovariate(1)) < deadline - time.monotonic():
            time.sleep(pause)
            name, path, query = rng.choice(targets)
            times.append((name, milliseconds(client.get, path, params=query | (new_filter(rng) if fresh else {}))))
    return times


def under_load(server, targets, seconds, fresh):
    with ThreadPoolExecutor(READERS) as pool:
        runs = pool.map(lambda seed: read(server, targets, seconds, fresh, seed), range(READERS))
    by_name = defaultdict(list)
    for name, taken in (pair for run in runs for pair in run):
        by_name[name].append(taken)
    times = np.concatenate(list(by_name.values()))
    slowest = max(by_name, key=lambda name: np.median(by_name[name]))
    return len(times), *(f"{value:.0f}" for value in np.percentile(times, [50, 95])), slowest


def scoring(server, fit, reviews):
    rows = reviews.select("text").head(5000).to_dicts()
    path = f"/fits/{fit}/score"
    post(server, path, json=rows[:10])
    single = [milliseconds(server.api.post, path, json=[row]) for row in rows[:100]]
    batch = min(milliseconds(server.api.post, path, json=rows) for _ in range(2))
    yield f"Reviews a second, in batches of {len(rows):,}", f"{1000 * len(rows) / batch:,.0f}"
    yield "One review, median and 95th percentile, ms", "{:.1f} and {:.1f}".format(*np.percentile(single, [50, 95]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reviews", type=int, default=100_000)
    parser.add_argument("--seconds", type=float, default=8, help="of reading, for each row under load")
    options = parser.parse_args()
    reviews = make_reviews(options.reviews)
    with tempfile.TemporaryDirectory() as folder, Embedded(folder, threads=2, tick_seconds=5) as server:
        dataset = post(server, "/datasets", json={"name": "Benchmark"})["id"]
        file = ("reviews.csv", reviews.write_csv().encode())
        server.wait(post(server, f"/datasets/{dataset}/uploads", files={"file": file})["job"])
        fitted = post(server, f"/datasets/{dataset}/fits", json={"aspects": "hotels", "chains": 2, "sweeps": 30})
        server.wait(fitted["job"])
        fit = fitted["id"]
        targets = [(f"page {page or '/'}", f"/fits/{fit}{page}", {}) for page in PAGES]
        targets += [(f"report {name}", f"/api/v1/fits/{fit}{name}", query) for name, query in REPORTS.items()]

        client, rng = server.client("viewer", prefix=""), random.Random(READERS)
        print(f"Opening the fit: {milliseconds(client.get, f'/api/v1/fits/{fit}/filters'):.0f} ms\n")
        alone = (
            [
                name,
                *(f"{milliseconds(client.get, path, params=query | more):.0f}" for more in ({}, {}, new_filter(rng))),
            ]
            for name, path, query in targets
        )
        print_table(["One reader, idle server", "First, ms", "Again, ms", "New filter, ms"], alone)
        print_table(["Scoring through REST", "Measured"], scoring(server, fit, reviews))

        job = post(server, f"/datasets/{dataset}/fits", json={"aspects": "hotels", "sweeps": 100_000})["job"]
        until(lambda: server.job(job)["status"] == "running")
        rows = [("No filter", False), ("A new filter every time", True)]
        print_table(
            [f"{READERS} readers while a fit runs", "Requests", "Median, ms", "95th percentile, ms", "Slowest"],
            ([label, *under_load(server, targets, options.seconds, fresh)] for label, fresh in rows),
        )
        if server.job(job)["status"] != "running":
            sys.exit(f"The second fit did not run throughout, so the last table is void: {server.job(job)}")


if __name__ == "__main__":
    main()
