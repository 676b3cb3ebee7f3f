"""A grid on one Celery worker and on two, and the bytes that a review costs, on Postgres and Redis.

Each worker has one thread. The reviews are the real doctor reviews, and the grid's labels are synthetic.
"""

import tempfile
import time
from pathlib import Path

import psycopg
from common import data_file, print_table

import whystars
from support import servers
from support.programs import Cluster, Postgres, Redis
from whystars.engine.fitting.run import FitRun
from whystars.engine.sampling.loop import MemoryCheckpoints
from whystars.engine.text.aspect_packs import load_pack

FILE = "doctors_us.csv.gz"
GRID = {"sweeps": 200, "share_priors": [0.1, 0.5, 1, 1.5], "word_priors": [0.01, 0.1], "seed_weights": [0.03]}


def labelled_sample(post, get, dataset):
    aspects = list(load_pack("doctors").aspects)
    sample = post(f"/datasets/{dataset}/samples", {"unit": "sentence", "size": 300, "aspects": aspects})["id"]
    labels = f"/raters/{post(f'/samples/{sample}/raters', {'name': 'synthetic'})['id']}/labels"
    post(labels, [{"entry": one["entry"], "aspects": [aspects[len(one["text"]) % 3]]} for one in get(labels)])
    return sample


def checkpoint_bytes():
    store = MemoryCheckpoints()
    FitRun(whystars.read_reviews(data_file(FILE)), whystars.FitSettings(sweeps=50), checkpoints=store).finish()
    return len(store["chain-0"])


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

    empty = query("SELECT pg_database_size(current_database())")
    dataset = servers.upload(cluster, data_file(FILE).read_bytes(), FILE)
    reviews = get(f"/datasets/{dataset}")["reviews"]
    grown = query("SELECT pg_database_size(current_database())") - empty
    yield "Postgres, with indexes: bytes a review", f"{grown / reviews:,.0f}"
    servers.fit(cluster, dataset)
    yield "A stored fit: bytes a review", f"{query('SELECT sum(length(data)) FROM blob_chunks') / reviews:,.0f}"
    yield "One chain's checkpoint: bytes a review", f"{checkpoint_bytes() / reviews:,.0f}"

    sample = labelled_sample(post, get, dataset)
    grid_seconds(sweeps=2, word_priors=[0.1])
    one = grid_seconds()
    yield f"Eight models of {GRID['sweeps']} sweeps on {reviews:,} reviews, one worker", f"{one:.0f} s"
    cluster.start_parts("fits2")
    grid_seconds(sweeps=2, word_priors=[0.1])
    two = grid_seconds()
    yield "Two workers", f"{two:.0f} s, {one / two:.2f}× sooner"


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        Postgres() as postgres,
        Redis(Path(scratch)) as redis,
        Cluster(scratch, postgres, redis, lease_seconds=60, tick_seconds=5) as running,
    ):
        print_table(["Measure", "Result"], measure(running))
