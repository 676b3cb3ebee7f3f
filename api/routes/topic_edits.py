from fastapi import APIRouter

from ...engine.editing.edits import TopicEdit
from ...engine.reports.hidden import hidden_topics
from ...frontend.access import EDITOR, VIEWER, Db
from ...service.fits import next_settings, topic_edits, unmatched_edits
from ...service.fits.unmatched_edits import UnmatchedEdit
from ...service.jobs.jobs import Accepted
from ..reporting import add_report

router = APIRouter(tags=["topic edits"])

add_report(router, "hidden-topics", hidden_topics)


@router.get("/fits/{fit_id}/topic-edits", dependencies=[VIEWER])
def list_topic_edits(session: Db, fit_id: str) -> dict[str, TopicEdit]:
    """The dataset's edits that apply to this fit, by the id of the topic or theme."""
    return topic_edits.get_edits(session, fit_id)


@router.patch("/fits/{fit_id}/topics/{topic}", dependencies=[EDITOR])
def edit_topic(session: Db, fit_id: str, topic: str, body: TopicEdit) -> TopicEdit:
    """Edit a topic, or a theme given by its id, in every fit of the dataset that has it. Omitted fields are kept."""
    return topic_edits.edit_topic(session, fit_id, topic, body)


@router.delete("/fits/{fit_id}/topics/{topic}", status_code=204, dependencies=[EDITOR])
def reset_topic(session: Db, fit_id: str, topic: str) -> None:
    """Undo a topic's or theme's edits. If a fit took its edited seeds, the next re-fit has the original ones."""
    topic_edits.reset_topic(session, fit_id, topic)


@router.get("/fits/{fit_id}/unmatched-edits", dependencies=[VIEWER])
def list_unmatched_edits(session: Db, fit_id: str) -> dict[str, UnmatchedEdit]:
    """The dataset's edits that name a topic or theme which this fit lacks, by id."""
    return unmatched_edits.unmatched_edits(session, fit_id)


@router.delete("/fits/{fit_id}/unmatched-edits/{topic}", status_code=204, dependencies=[EDITOR])
def drop_unmatched_edit(session: Db, fit_id: str, topic: str) -> None:
    """Remove such an edit from the dataset. If the fit lacks only the target of a merge or move, only that goes."""
    unmatched_edits.drop_unmatched_edit(session, fit_id, topic)


@router.post("/fits/{fit_id}/refit", status_code=202, dependencies=[EDITOR])
def refit(session: Db, fit_id: str) -> Accepted:
    """Fit the dataset's present reviews again, starting from this fit, with the edited seeds."""
    row = next_settings.refit(session, fit_id)
    return Accepted(id=row.id, job=row.job_id)
