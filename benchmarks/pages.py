"""How long pages and reports take through a real `whystars up`, on 100,000 reviews.

The reviews are real TripAdvisor texts, ratings and sub-ratings, repeated as needed, with synthetic dates, states
and items. Ten readers each open something, pause for a second on average, and go on, while another fit runs.
"""

import argparse
import random
import re
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date, timedelta

import httpx
import numpy as np
import polars as pl
from common import data_file, print_table

from support.programs import Embedded, until
from whystars.api import routes
from whystars.engine.reading.states import STATE_NAMES
from whystars.frontend import pages
from whystars.service.kit.modules import modules_of

READERS = 10
SUBRATINGS = ["value", "rooms", "location", "cleanliness", "checkin", "service", "business"]
FIRST_DAY = date(2019, 1, 1)
COMPLAINTS = {"topic": "service", "polarity": "complaint"}
QUERIES = {
    "page /sentences": COMPLAINTS,
    "report /what-if": {"topic": "service", "change": -0.5},
    "report /sentences": COMPLAINTS,
    "report /reviews": {"q": "noisy"},
    "report /comparison": {"segment.state": "CA"},
    "report /segment-scorecard": {"segment": "Synthetic hotel 1"},
    "page /scorecard/row": {"segment": "Synthetic hotel 1"},
}
"""What a page or report is asked beyond its defaults."""
LEFT_OUT = {
    *(f"page /{name}" for name in ("correct", "spot-check")),
    *(f"report /{name}" for name in ("sentence", "evaluation", "corrected-drivers", "corrections", "spot-checks")),
    *(f"report /{name}" for name in ("summary", "topic-edits", "unmatched-edits", "shares", "")),
}
"""An editor's forms, gold scoring (features.py), and records that take no filter."""


@dataclass
class Measurements:
    """In milliseconds."""

    opening: float
    alone: dict[str, list[float]]
    """By page or report, for one reader: the first view, a later one, and one with a new filter."""
    plain: "Load"
    new_filter: "Load"


@dataclass
class Load:
    requests: int
    median: float
    p95: float
    slowest: str
    slowest_median: float


def find_targets(fit, measure, theme=None, questions=False):
    """Every page and JSON report of a fit, from the routes themselves, so that a new one cannot be missed.

    With a `theme`, those that can be about one theme come a second time. Those of Ask come only with `questions`.
    """
    queries, targets = QUERIES | {"report /outside": {"measure": measure}}, []
    for kind, package, prefix in (("page", pages, ""), ("report", routes, "/api/v1")):
        for route in (
            one for module in modules_of(package) if hasattr(module, "router") for one in module.router.routes
        ):
            found = "GET" in route.methods and re.fullmatch(r"/fits/\{fit_id\}((?:/[\w-]+)*)", route.path)
            if not found or (name := f"{kind} {found[1] or '/'}") in LEFT_OUT:
                continue
            path, query = prefix + route.path.format(fit_id=fit), queries.get(name, {})
            if questions or not name.startswith("report /ask"):
                targets.append((name, path, query))
            if theme and any(parameter.name == "theme" for parameter in route.dependant.query_params):
                own = {key: value for key, value in query.items() if key not in COMPLAINTS}
                targets.append((f"{name} of a theme", path, own | {"theme": theme}))
    return targets + [("page /themes/ID", f"/fits/{fit}/themes/{theme}", {})] * bool(theme)


def make_reviews(count):
    real = pl.read_csv(data_file("hotels_tripadvisor.csv.gz"), columns=["text", "rating", *SUBRATINGS])
    real = real.drop_nulls(["text", "rating"])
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
    return Load(len(times), *np.percentile(times, [50, 95]), slowest, np.median(by_name[slowest]))


def measure(count=100_000, seconds=15):
    """`seconds` is how long the readers read, without a filter and again with new ones."""
    reviews = make_reviews(count)
    with tempfile.TemporaryDirectory() as folder, Embedded(folder, threads=2, tick_seconds=5) as server:
        dataset = "/datasets/" + post(server, "/datasets", json={"name": "Benchmark"})["id"]
        file = ("reviews.csv", reviews.write_csv().encode())
        server.wait(post(server, f"{dataset}/uploads", files={"file": file})["job"])
        outcomes = ("outcomes.csv", data_file("state_outcomes.csv").read_bytes())
        outside = post(server, f"{dataset}/measures", files={"file": outcomes})["id"]
        fitted = post(server, f"{dataset}/fits", json={"aspects": "hotels", "chains": 2, "sweeps": 30})
        server.wait(fitted["job"])
        targets = find_targets(fitted["id"], outside)

        client, rng = server.client("viewer", prefix=""), random.Random(READERS)
        opening = milliseconds(client.get, f"/api/v1/fits/{fitted['id']}/filters")
        alone = {
            name: [milliseconds(client.get, path, params=query | more) for more in ({}, {}, new_filter(rng))]
            for name, path, query in targets
        }

        job = post(server, f"{dataset}/fits", json={"aspects": "hotels", "sweeps": 100_000})["job"]
        until(lambda: server.job(job)["status"] == "running")
        loads = [under_load(server, targets, seconds, fresh) for fresh in (False, True)]
        if server.job(job)["status"] != "running":
            sys.exit(f"The second fit did not run throughout, so the figures under load are void: {server.job(job)}")
    return Measurements(opening, alone, *loads)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reviews", type=int, default=100_000)
    parser.add_argument("--seconds", type=float, default=15, help="of reading, for each row under load")
    options = parser.parse_args()
    found = measure(options.reviews, options.seconds)
    print(f"Opening the fit: {found.opening:.0f} ms\n")
    print_table(
        ["One reader, idle server", "First, ms", "Again, ms", "New filter, ms"],
        ([name, *(f"{value:.0f}" for value in times)] for name, times in found.alone.items()),
    )
    print_table(
        [f"{READERS} readers while a fit runs", "Requests", "Median, ms", "95th percentile, ms", "Slowest"],
        (
            [label, load.requests, f"{load.median:.0f}", f"{load.p95:.0f}", load.slowest]
            for label, load in (("No filter", found.plain), ("A new filter every time", found.new_filter))
        ),
    )


if __name__ == "__main__":
    main()
