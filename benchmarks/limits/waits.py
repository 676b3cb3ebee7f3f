"""What a user waits for once a fit exists: a command, the Overview's chart, and scoring through REST.

The fit is the default one, of US hotel reviews. Scored reviews were kept out of it, and none is sent twice.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from common import data_file, print_table
from playwright.sync_api import sync_playwright

from support import servers
from support.browser import WIDE, chromium_program
from support.programs import WHYSTARS, Embedded, until

SINGLES, BATCHES, BATCH_REVIEWS = 200, 3, 600
LONG_BATCH_REVIEWS = 600
RUNS, LATER_VISITS = 5, 4

NOTE_WHEN_DRAWN = """
window.drawn = new Promise((resolve) => {
  // The second frame begins once the first, which holds the chart, has been painted.
  const painted = () => requestAnimationFrame(() => requestAnimationFrame(() => resolve(performance.now())));
  new MutationObserver(painted).observe(document, { subtree: true, attributeFilter: ["data-drawn"] });
});
"""


def seconds(call, *arguments, **options):
    began = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - began


def row(measure, values, form, worst=max):
    return measure, form.format(np.median(values)), form.format(worst(values))


def commands(saved, few):
    """From starting the process until it ends."""
    for arguments in (
        ["states", saved],
        ["states", saved, "--by", "item", "--topic", "service", "--where", "rating_max=3"],
        ["changes", saved],
        ["outside", saved, data_file("state_outcomes.csv"), "--value", "pct_readmitted_30d_2010"],
        ["subratings", saved],
        ["score", saved, few],
    ):
        runs = [seconds(subprocess.run, [WHYSTARS, *arguments], check=True, capture_output=True) for _ in range(RUNS)]
        shown = " ".join(word for word in arguments if isinstance(word, str))
        yield row(f"`whystars {shown}`", runs, "{:.2f} s")


def chart(server, fit):
    """From the start of the navigation. Each first visit is by a new browser, with nothing in its cache.

    Playwright's debugger makes Chromium parse Plotly again on a first visit, so a user waits less than this.
    """
    first, later = [], []
    with sync_playwright() as playwright:
        for _ in range(RUNS):
            with tempfile.TemporaryDirectory() as profile:
                browser = playwright.chromium.launch_persistent_context(
                    profile, executable_path=chromium_program(), viewport=WIDE
                )
                browser.add_init_script(NOTE_WHEN_DRAWN)
                browser.request.get(server.login_link(), max_redirects=0)
                page = browser.pages[0]
                for visit in range(1 + LATER_VISITS):
                    page.goto("about:blank")
                    time.sleep(0.5)
                    page.goto(f"{server.url}/fits/{fit}", wait_until="commit")
                    (later if visit else first).append(page.evaluate("window.drawn") / 1000)
                browser.close()
    yield row("The Overview's chart, on a first visit", first, "{:.2f} s")
    yield row("The Overview's chart, on later visits", later, "{:.2f} s")


def scoring(server, fit, unseen):
    def score(reviews):
        body = reviews.select("text").to_dicts()
        return seconds(lambda: server.api.post(f"/fits/{fit}/score", json=body).raise_for_status().json())

    long = pl.read_csv(data_file("hotels_tripadvisor.csv.gz"), n_rows=BATCHES * LONG_BATCH_REVIEWS)
    yield row("The server's first request to score", [score(long.tail(1))], "{:.2f} s")
    singles = [1000 * score(one) for one in unseen.head(SINGLES).iter_slices(1)]
    yield row(
        "Scoring one review (the worst is the 95th percentile)", singles, "{:.0f} ms", lambda v: np.quantile(v, 0.95)
    )
    for name, reviews in (("US hotel", unseen[SINGLES:]), ("TripAdvisor", long)):
        rates = [batch.height / score(batch) for batch in reviews.iter_slices(reviews.height // BATCHES)]
        length = reviews["text"].str.len_chars().mean()
        yield row(f"Scoring batches of {name} reviews, of {length:.0f} characters", rates, "{:,.0f} a second", min)


def measure(folder, parts):
    table = pl.read_csv(data_file("hotels_us.csv.gz"), infer_schema=False).sample(fraction=1, shuffle=True, seed=0)
    kept_out = SINGLES + BATCHES * BATCH_REVIEWS
    unseen, fitted = table.head(kept_out), folder / "reviews.csv"
    table[kept_out:].write_csv(fitted)
    if "commands" in parts:
        unseen.head(10).write_csv(few := folder / "few.csv")
        subprocess.run([WHYSTARS, "fit", fitted, "--out", folder / "saved"], check=True, capture_output=True)
        yield from commands(folder / "saved", few)
    if {"chart", "scoring"} & set(parts):
        with Embedded(folder, threads=os.cpu_count(), tick_seconds=5) as server:
            fit = servers.fit(server, servers.upload(server, fitted.read_bytes()), chains=4, sweeps=None)
            until(lambda: not server.api.get("/jobs?open=true").json(), 600, "the watch list's job")
            if "chart" in parts:
                yield from chart(server, fit)
            if "scoring" in parts:
                yield from scoring(server, fit, unseen)


if __name__ == "__main__":
    every_part = "commands", "chart", "scoring"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(every_part)}; by default all")
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["Wait", "Median", "Worst"], measure(Path(scratch), parser.parse_args().parts or every_part))
