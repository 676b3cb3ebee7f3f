"""The routes for those who run the service: probes, metrics and the API's description."""

from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel

from ..frontend.access import PUBLIC, VIEWER
from ..service.jobs.broker import check_broker
from ..service.kit.disk import check_room
from ..service.kit.schema import check_schema
from . import metrics
from .openapi import describe

router = APIRouter(tags=["operations"])


class Probe(BaseModel):
    status: Literal["ok", "ready"]


@router.get("/healthz", dependencies=[PUBLIC])
async def health() -> Probe:
    """The process is alive."""
    return Probe(status="ok")


@router.get("/readyz", dependencies=[PUBLIC])
def readiness() -> Probe:
    """The database answers and is migrated, the broker answers, and the disk has room."""
    check_schema()
    check_broker()
    check_room()
    return Probe(status="ready")


@router.get("/metrics", dependencies=[VIEWER], include_in_schema=False)
def prometheus_metrics() -> Response:
    return Response(generate_latest(metrics.REGISTRY), media_type=CONTENT_TYPE_LATEST)


@router.get("/openapi.json", dependencies=[VIEWER], include_in_schema=False)
def openapi(request: Request) -> dict[str, Any]:
    return describe(request.app)
