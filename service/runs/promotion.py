"""Which fit is a dataset's current one: promotion, pinning, rolling back, and pruning the rest."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from ...engine.fitting.challenge import UNRELIABLE, objection
from ...engine.result.fit import Fit
from ..datasets.datasets import lock_dataset
from ..fits import fits
from ..fits.reports import Snapshot, open_fit
from ..kit.database import transaction
from ..kit.errors import ConflictError
from ..notify import webhooks
from ..tables.base import now
from ..tables.fits import FitRow
from ..tables.jobs import OPEN, Job
from ..tables.reports import ShareRow

KEPT_SCHEDULED_FITS = 10


@dataclass(frozen=True)
class Trial:
    """A re-fit's comparison with the fit that was current at the time."""

    against: str | None
    objection: str | None


def try_out(fit_id: str, fit: Fit) -> Trial | None:
    """Compare a re-fit with the current fit. This is slow, so it holds no lock. Other fits need no trial."""
    with transaction() as session:
        row = fits.get_fit(session, fit_id)
        if row.origin != "scheduled" and row.previous_id is None:
            return None
        current = row.dataset.current_fit
        has_its_model = current == row.previous_id and fit.record.sample is not None and fit.record.sample.inherited
        holder = open_fit(session, current, snapshot=Snapshot(edits={})) if current and not has_its_model else None
    return Trial(current, objection(fit, holder))


def conclude(session: Session, row: FitRow, trial: Trial | None) -> None:
    """Make a finished fit the current one, or record why not."""
    current = lock_dataset(session, row.dataset_id).current_fit
    if current and row.origin == "grid":
        row.passed_over = "It tries out a grid's priors, and the current fit took no part in that grid."
    elif current and fits.get_fit(session, current).pinned:
        row.passed_over = "The current fit is pinned."
    elif (trial and trial.against != current) or (row.origin == "scheduled" and row.previous_id != current):
        row.passed_over = "Another fit became current while it ran."
    elif trial and trial.objection:
        row.passed_over = trial.objection
    elif current and row.verdict == "unreliable" and fits.get_fit(session, current).verdict == "trusted":
        row.passed_over = UNRELIABLE
    else:
        make_current(session, row.dataset_id, row.id)


def make_current(session: Session, dataset_id: str, fit_id: str, *, pin: bool = False) -> FitRow:
    """The fit is pinned only if `pin` says so, and the fit that it replaces loses its pin."""
    dataset = lock_dataset(session, dataset_id)
    row = fits.finished_fit(session, fit_id)
    if row.dataset_id != dataset.id:
        raise ConflictError("That fit is of another dataset. Choose one of this dataset's fits.")
    row.pinned = pin
    if (before := dataset.current_fit) != row.id:
        if before:
            fits.get_fit(session, before).pinned = False
        dataset.current_fit, row.passed_over = row.id, None
        webhooks.announce(session, "fit.promoted", {"dataset": dataset.id, "fit": row.id, "replaced": before})
    return row


def set_pinned(session: Session, fit_id: str, pinned: bool) -> FitRow:
    lock_dataset(session, fits.get_fit(session, fit_id).dataset_id)
    row = fits.finished_fit(session, fit_id)
    row.pinned = pinned
    return row


def prune(session: Session, ended: FitRow) -> None:
    """Keep the newest scheduled fits, and any that is current, pinned, shared by a live link or in use by a re-fit."""
    if ended.origin != "scheduled":
        return
    dataset = lock_dataset(session, ended.dataset_id)
    ours = FitRow.dataset_id == dataset.id
    in_use = {dataset.current_fit, ended.id}
    in_use.update(session.scalars(select(FitRow.previous_id).join(FitRow.job).where(ours, Job.status.in_(OPEN))))
    in_use.update(
        session.scalars(select(ShareRow.fit_id).where(ShareRow.revoked_at.is_(None), ShareRow.expires_at > now()))
    )
    done = [
        row for row in fits.list_fits(session, dataset.id) if row.origin == "scheduled" and row.job.status not in OPEN
    ]
    # Failures are counted apart, so that a run of them cannot push out the fits to roll back to.
    for succeeded in (True, False):
        for row in [row for row in done if (row.version is not None) == succeeded][KEPT_SCHEDULED_FITS:]:
            if row.id not in in_use and not row.pinned:
                fits.delete_fit(session, row.id)
