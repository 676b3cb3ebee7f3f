"""Storage and memory over many nights of a feed, with the API, the workers and the scheduler in this one process.

Each night a source pulls a whole export of synthetic reviews, which has one new review, some faulty rows and a new
`exported_at`. A schedule re-fits, a digest and webhooks go out, and the overview is read. Then every stored time moves
back a day.
"""

# ruff: noqa: PT008 (a Mock would remember every call)
import argparse
import gc
import sqlite3
import tempfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from unittest import mock

import polars as pl
import psutil
import structlog
from common import print_table
from sqlalchemy import func, update

from support.outside.local_server import LOOPBACK
from support.outside.review_services import FileServer, Slack
from support.programs import configured
from support.receiver import Receiver
from support.servers import fit, in_process, run_all_jobs
from whystars.engine.demo.reviews import demo_reviews
from whystars.service.fits import cache
from whystars.service.jobs import broker
from whystars.service.kit.database import database_url, transaction
from whystars.service.registry import CHORES
from whystars.service.tables import all_tables
from whystars.service.tables.base import Moment, now

FIRST_REVIEWS, FAULTY_ROWS = 200, 20
PARTS = {
    "Reviews": ["reviews"],
    "Fits": ["fits", "fit_topics", "fit_words", "fit_drivers", "fit_states", "merged_effects"],
    "Jobs": ["jobs"],
    "Uploads": ["uploads"],
    "Runs and deliveries": ["schedule_runs", "digest_deliveries"],
}


def export(reviews, night):
    faulty = pl.DataFrame({"id": [f"faulty-{at}" for at in range(FAULTY_ROWS)]})
    rows = pl.concat([reviews.head(FIRST_REVIEWS + night), faulty], how="diagonal_relaxed")
    return rows.with_columns(exported_at=pl.lit(str(now() + timedelta(night)))).write_csv().encode()


def pass_a_day():
    with transaction() as session:
        for table in all_tables().sorted_tables:
            times = [column for column in table.columns if isinstance(column.type, Moment)]
            if earlier := {one: func.strftime("%Y-%m-%d %H:%M:%f000", one, "-1 day") for one in times}:
                session.execute(update(table).values(earlier))


def kilobytes():
    """Of each part, then of all else: the pages of its tables and indexes, and the bytes of its blobs."""
    with closing(sqlite3.connect(database_url().database)) as database:
        by_table = "SELECT tbl_name, sum(pgsize) FROM dbstat JOIN sqlite_schema USING (name)"
        by_folder = "SELECT substr(name, 1, instr(name, '/') - 1), sum(length(data))"
        pages = dict(database.execute(f"{by_table} GROUP BY 1"))
        stored = dict(database.execute(f"{by_folder} FROM blobs JOIN blob_chunks ON id = blob_id GROUP BY 1"))
    sizes = [sum(pages[table] for table in tables) + stored.get(part.lower(), 0) for part, tables in PARTS.items()]
    return [f"{size / 1000:,.0f}" for size in (*sizes, sum(pages.values()) - sum(sizes))]


def live(service, files, slack, nights):
    def call(method, path, **options):
        return service.api.request(method, path, **options).raise_for_status().json()

    reviews = demo_reviews(FIRST_REVIEWS + nights).sort("date")
    home = "/datasets/" + call("POST", "/datasets", json={"name": "Feed"})["id"]
    files.content = export(reviews, 0)
    source = call("POST", f"{home}/sources", json=files.source())["id"]
    service.wait(call("POST", f"/sources/{source}/pulls")["job"])
    fit(service, home.rpartition("/")[2], topics=4, sweeps=20, encoder="none")
    call("POST", f"{home}/schedules", json={"cron": "0 3 * * *"})
    digest = call("POST", f"{home}/digests", json={"name": "Daily", "slack_url": slack.hook, "every": "day"})["id"]
    for night in range(1, nights + 1):
        files.content = export(reviews, night)
        pass_a_day()
        for chore in CHORES:
            chore()
        run_all_jobs(service)
        newest = call("GET", f"{home}/fits?limit=1")[0]
        assert (newest["status"], newest["reviews"]) == ("succeeded", FIRST_REVIEWS + night), newest
        call("GET", f"/fits/{newest['id']}/overview")
        if night in (1, 10) or night % 25 == 0:
            assert len(call("GET", f"/digests/{digest}/deliveries?limit=1000")) == night
            gc.collect()
            yield [night, *kilobytes(), f"{psutil.Process().memory_info().rss / 1e6:.0f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=200)
    nights = parser.parse_args().nights
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("warning"))
    with (
        tempfile.TemporaryDirectory() as folder,
        configured(source_networks=LOOPBACK, encoder="none"),
        in_process(Path(folder)) as service,
        mock.patch.object(broker, "wake", lambda *_: None),  # Jobs are run here, so nobody would take their messages.
        mock.patch.object(cache, "clear", lambda: None),  # A worker empties its cache, but the API does not.
        FileServer() as files,
        Slack() as slack,
        Receiver(service.api),
    ):
        header = ["Night", *(f"{part}, kB" for part in (*PARTS, "Other")), "Memory, MB"]
        print_table(header, live(service, files, slack, nights))
