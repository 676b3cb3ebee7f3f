"""Prometheus metrics. Jobs and workers are read from the database, so one scrape of the API covers them all."""

from collections.abc import Iterator
from http import HTTPMethod

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from ..service.jobs import processes
from ..service.jobs.broker import QUEUES
from ..service.kit.database import transaction
from ..service.tables.base import now
from ..service.tables.datasets import Dataset
from ..service.tables.jobs import Job

REGISTRY = CollectorRegistry()
REQUESTS = Counter("whystars_requests", "Requests answered.", ["method", "route", "status"], registry=REGISTRY)
DURATIONS = Histogram("whystars_request_seconds", "Time to answer.", ["route"], registry=REGISTRY)


def observe(method: str, route: str, status: int, seconds: float) -> None:
    REQUESTS.labels(method if method in HTTPMethod.__members__ else "other", route, status).inc()
    DURATIONS.labels(route).observe(seconds)


class DatabaseCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        jobs = GaugeMetricFamily("whystars_jobs", "Jobs on record.", labels=["kind", "status"])
        waits = GaugeMetricFamily("whystars_queue_wait_seconds", "Wait of the oldest queued job.", labels=["queue"])
        alive = GaugeMetricFamily("whystars_processes", "Live worker slots and schedulers.", labels=["duty"])
        with transaction() as session:
            counts = select(Job.kind, Job.status, func.count()).group_by(Job.kind, Job.status)
            for kind, status, count in session.execute(counts):
                jobs.add_metric([kind, status], count)
            for queue in QUEUES:
                oldest = session.scalar(
                    select(func.min(Job.run_after)).where(Job.status == "queued", Job.queue == queue)
                )
                waits.add_metric([queue], max(0, (now() - oldest).total_seconds()) if oldest else 0)
            for duty in (*QUEUES, "scheduler"):
                alive.add_metric([duty], processes.alive(session, duty))
            reviews = session.scalar(select(func.sum(Dataset.reviews))) or 0
        yield from (jobs, waits, alive, GaugeMetricFamily("whystars_reviews", "Reviews in all datasets.", reviews))


REGISTRY.register(DatabaseCollector())
ProcessCollector(registry=REGISTRY)
