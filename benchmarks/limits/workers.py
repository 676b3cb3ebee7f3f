"""A grid and the shards of a fit on one Celery worker and on two, and the bytes that a review costs in Postgres.

Each worker has one thread. The grid is of the real doctor reviews, with synthetic labels. The shards are of the
TripAdvisor reviews.
"""

import tempfile
import time
from pathlib import Path

import polars as pl
import psycopg
from common import data_file, print_table

from support import servers
from support.programs import Cluster, Postgres, Redis
from whystars.engine.text.aspect_packs import load_pack

FILE, LONG = "doctors_us.csv.gz", "hotels_tripadvisor.csv.gz"
GRID = {"sweeps": 200, "share_priors": [0.1, 0.5, 1, 1.5], "word_priors": [0.01, 0.1], "seed_weights": [0.03]}


def labelled_sample(post, get, dataset):
    aspects = list(load_pack("doctors").aspects)
    sample = post(f"/datasets/{dataset}/samples", {"unit": "sentence", "size": 300, "aspects": aspects})["id"]
    labels = f"/raters/{post(f'/samples/{sample}/raters', {'name': 'synthetic'})['id']}/labels"
    post(labels, [{"entry": one["entry"], "aspects": [aspects[len(one["text"]) % 3]]} for one in get(labels)])
    return sample


def measure(cluster):
    def post(path, body):
        return cluster.api.post(path, json=body).raise_for_status().json()

    def get(path):
        return cluster.api.get(path).raise_for_status().json()

    def query(sql):
        with psycopg.connect(cluster.settings["database_url"]) as connection:
            return connection.execute(sql).fetchone()[0]

    def grid_seconds(**changes):
        began = time.perf_counter()
        cluster.wait(post(f"/samples/{sample}/grids", GRID | {"aspects": "doctors"} | changes)["job"])
        return time.perf_counter() - began

    def reading_seconds():
        """From the first report of reading until the effects are drawn. A second worker's loading counts too."""
        job, began = post(f"/datasets/{long}/fits", {"sample": 3_000, "sweeps": 40})["job"], None
        while not (stage := get(f"/jobs/{job}")["stage"] or "").startswith(("Working out", "Saving")):
            began = began or (stage.startswith(("Reading every", "Reading on")) and time.perf_counter())
            time.sleep(0.25)
        seconds = time.perf_counter() - began
        cluster.wait(job)
        return seconds

    cluster.programs.pop("scheduler").kill()  # It would queue the watch list's job, which takes a worker.
    empty = query("SELECT pg_database_size(current_database())")
    dataset = servers.upload(cluster, data_file(FILE).read_bytes(), FILE)
    reviews = get(f"/datasets/{dataset}")["reviews"]
    grown = query("SELECT pg_database_size(current_database())") - empty
    yield "Postgres, with indexes: bytes a review", f"{grown / reviews:,.0f}"
    servers.fit(cluster, dataset)
    yield "A stored fit: bytes a review", f"{query('SELECT sum(length(data)) FROM blob_chunks') / reviews:,.0f}"

    sample = labelled_sample(post, get, dataset)
    grid_seconds(sweeps=2, word_priors=[0.1])
    one = grid_seconds()
    yield f"Eight models of {GRID['sweeps']} sweeps on {reviews:,} reviews, one worker", f"{one:.0f} s"
    long = servers.upload(cluster, pl.read_csv(data_file(LONG)).head(80_000).write_csv().encode())
    alone = reading_seconds()
    cluster.start_parts("fits2")
    grid_seconds(sweeps=2, word_priors=[0.1])
    two = grid_seconds()
    yield "Two workers", f"{two:.0f} s, {one / two:.2f}× sooner"
    shared = reading_seconds()
    yield "Reading eight shards, one worker", f"{alone:.0f} s"
    yield "Two workers", f"{shared:.0f} s, {alone / shared:.2f}× sooner"


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        Postgres() as postgres,
        Redis(Path(scratch)) as redis,
        Cluster(scratch, postgres, redis, lease_seconds=60, tick_seconds=5) as running,
    ):
        print_table(["Measure", "Result"], measure(running))
