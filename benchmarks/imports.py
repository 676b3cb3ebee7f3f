"""Reviews a second from an HTTP upload to Postgres, through a Celery worker, beside a bare COPY of the same file.

The reviews are the real US hotel reviews, repeated under new ids. `--million` adds a million of them.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
import psutil
import psycopg
from common import data_file, print_table

from support.programs import Cluster, Postgres, Redis


def write_reviews(path, source, count):
    with path.open("wb") as file:
        for start in range(0, count, source.height):
            part = source.head(count - start).with_columns(id=pl.int_range(pl.len()) + start)
            part.write_csv(file, include_header=start == 0)


def worker_memory():
    """The largest resident size among the workers' processes."""
    workers = [process for process in psutil.Process().children() if "worker" in " ".join(process.cmdline())]
    return max(p.memory_info().rss for worker in workers for p in [worker, *worker.children(recursive=True)])


def upload(cluster, dataset, path):
    """Seconds until the import has succeeded, the worker's peak memory, and the import report."""
    started, peak = time.perf_counter(), 0
    with path.open("rb") as file:
        answer = cluster.api.post(f"/datasets/{dataset}/uploads", files={"file": file}, timeout=600)
    accepted = answer.raise_for_status().json()
    while (report := cluster.api.get(f"/uploads/{accepted['id']}").json())["status"] in ("queued", "running"):
        peak = max(peak, worker_memory())
        time.sleep(0.1)
    if report["status"] != "succeeded":
        sys.exit(f"The import did not succeed: {report}")
    return time.perf_counter() - started, peak, report


def bare_copy(url, path, columns):
    with psycopg.connect(url.replace("+psycopg", "")) as connection, path.open("rb") as file:
        connection.execute(f"CREATE TABLE bare ({', '.join(f'c{at} text' for at in range(columns))})")
        started = time.perf_counter()
        with connection.cursor().copy("COPY bare FROM STDIN (FORMAT csv, HEADER)") as copy:
            while chunk := file.read(1 << 20):
                copy.write(chunk)
    return time.perf_counter() - started


def measure(cluster, postgres, path, source, counts):
    def new_dataset():
        return cluster.api.post("/datasets", json={"name": "Imports"}).json()["id"]

    write_reviews(path, source, 100)
    upload(cluster, new_dataset(), path)
    for count in counts:
        write_reviews(path, source, count)
        dataset = new_dataset()
        seconds, peak, report = upload(cluster, dataset, path)
        again, peak_again, repeated = upload(cluster, dataset, path)
        assert report["added"] == repeated["unchanged"] == report["imported"]
        copy = bare_copy(postgres.new_database(), path, source.width)
        yield (
            f"{count:,}", f"{path.stat().st_size / 1e6:,.0f}", f"{seconds:.1f}", f"{count / seconds:,.0f}",
            f"{seconds / copy:.1f}", f"{again:.1f}", f"{max(peak, peak_again) / 1e6:,.0f}",
        )  # fmt: skip


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--million", action="store_true")
    counts = [50_000, 200_000, *([1_000_000] if parser.parse_args().million else [])]
    source = pl.read_csv(data_file("hotels_us.csv.gz"), infer_schema=False)
    header = ["reviews", "MB", "seconds", "reviews a second", "times a bare COPY", "same file again, s", "worker MB"]
    with tempfile.TemporaryDirectory() as scratch, Postgres() as postgres:
        folder = Path(scratch)
        with Redis(folder) as redis, Cluster(folder, postgres, redis) as cluster:
            print_table(header, measure(cluster, postgres, folder / "reviews.csv", source, counts))


if __name__ == "__main__":
    main()
