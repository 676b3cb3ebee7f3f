from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from ...frontend.access import EDITOR, VIEWER, Db
from ...service.fits.fits import FitView
from ...service.kit.paging import Page
from ...service.runs import promotion, schedule_runs, schedules
from ...service.runs.schedule_runs import RunView
from ...service.runs.schedules import NewSchedule, ScheduleChange, ScheduleView
from ..listing import listing

router = APIRouter(tags=["schedules"])


class CurrentFit(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"fit": "3f2a9c1d5e7b8a40"}]})

    fit: str
    pin: bool = Field(True, description="Unpinned, the next good re-fit takes its place again.")


@router.post("/datasets/{dataset_id}/schedules", status_code=201, dependencies=[EDITOR])
def create_schedule(session: Db, dataset_id: str, schedule: NewSchedule) -> ScheduleView:
    """Fit the dataset again at these times, starting from its current fit."""
    return ScheduleView.of(schedules.create_schedule(session, dataset_id, schedule))


@listing(router, "/datasets/{dataset_id}/schedules", VIEWER)
def list_schedules(session: Db, page: Page, dataset_id: str) -> list[ScheduleView]:
    return [ScheduleView.of(row) for row in schedules.list_schedules(session, dataset_id, page)]


@router.get("/schedules/{schedule_id}", dependencies=[VIEWER])
def get_schedule(session: Db, schedule_id: str) -> ScheduleView:
    return ScheduleView.of(schedules.get_schedule(session, schedule_id))


@router.patch("/schedules/{schedule_id}", dependencies=[EDITOR])
def change_schedule(session: Db, schedule_id: str, change: ScheduleChange) -> ScheduleView:
    """Change, pause or resume it."""
    return ScheduleView.of(schedules.change_schedule(session, schedule_id, change))


@router.delete("/schedules/{schedule_id}", status_code=204, dependencies=[EDITOR])
def delete_schedule(session: Db, schedule_id: str) -> None:
    """Its fits stay."""
    schedules.delete_schedule(session, schedule_id)


@listing(router, "/schedules/{schedule_id}/runs", VIEWER)
def list_runs(session: Db, page: Page, schedule_id: str) -> list[RunView]:
    """Its latest runs, newest first."""
    return [RunView.model_validate(run) for run in schedule_runs.list_runs(session, schedule_id, page)]


@router.post("/schedules/{schedule_id}/runs", status_code=202, dependencies=[EDITOR])
def run_schedule_now(session: Db, schedule_id: str) -> RunView:
    """Run it now, as a tick would."""
    return RunView.model_validate(schedule_runs.run_now(session, schedule_id))


@router.put("/datasets/{dataset_id}/current-fit", dependencies=[EDITOR])
def set_current_fit(session: Db, dataset_id: str, chosen: CurrentFit) -> FitView:
    """Roll back, or forward, to any finished fit of the dataset. The fit that it replaces loses its pin."""
    return FitView.of(promotion.make_current(session, dataset_id, chosen.fit, pin=chosen.pin))


@router.put("/fits/{fit_id}/pin", dependencies=[EDITOR])
def pin_fit(session: Db, fit_id: str) -> FitView:
    """A pinned fit is never pruned, and while it is current no new fit takes its place."""
    return FitView.of(promotion.set_pinned(session, fit_id, True))


@router.delete("/fits/{fit_id}/pin", dependencies=[EDITOR])
def unpin_fit(session: Db, fit_id: str) -> FitView:
    return FitView.of(promotion.set_pinned(session, fit_id, False))
