"""Takes an upload back out of its dataset."""

from sqlalchemy import delete, exists, insert, literal, select
from sqlalchemy.orm import Session, aliased

from ...engine.reading.table import SYNTHETIC
from ..kit.errors import ConflictError
from ..tables.reviews import Review, Upload, Withdrawal
from . import skipped_rows
from .datasets import lock_dataset
from .removals import note_removal
from .reviews import MAX_BATCH, measure_reviews
from .unchanged import unchanged_keys
from .uploads import get_upload


def undo(session: Session, upload_id: str) -> Upload:
    """Take back what an upload added or updated, except reviews that another upload also held."""
    upload = get_upload(session, upload_id)
    dataset = lock_dataset(session, upload.dataset_id)
    session.refresh(upload)
    if upload.revision is None or upload.undone:
        raise ConflictError("This upload has nothing to undo: it is already undone, or its import has not succeeded.")
    upload.undone = True
    note_removal(session, dataset)
    mine = (Upload.dataset_id == dataset.id, Upload.revision.is_not(None))
    others = session.scalars(select(Upload).where(*mine, ~Upload.undone)).all()
    keys = set(session.scalars(select(Review.key).join(Upload).where(*mine, Upload.undone)))
    for other in others:
        if other.report and other.report["unchanged"]:
            keys -= unchanged_keys(session, other.id)
    ordered, earlier = sorted(keys), aliased(Review)
    has_earlier = exists().where(
        earlier.dataset_id == Review.dataset_id, earlier.id == Review.id, earlier.key != Review.key
    )
    for start in range(0, len(ordered), MAX_BATCH):
        chosen = Review.key.in_(ordered[start : start + MAX_BATCH])
        gone = select(Review.key, Review.dataset_id, Review.id, Upload.revision, literal(dataset.revision)).join(Upload)
        columns = ["key", "dataset_id", "id", "added", "withdrawn"]
        session.execute(insert(Withdrawal).from_select(columns, gone.where(chosen, has_earlier)))
        session.execute(delete(Review).where(chosen), execution_options={"synchronize_session": False})
    skipped_rows.remove(session, upload)
    dataset.reviews = measure_reviews(session, dataset.id)[0]
    # A wrong answer is the usual reason to undo, so it is forgotten too.
    dataset.answers = {
        k: v for other in sorted(others, key=lambda row: row.created_at) for k, v in (other.answers or {}).items()
    }
    if not any(other.report and other.report["scale"] for other in others):
        dataset.scale_low = dataset.scale_high = None
    if SYNTHETIC in (upload.fields or []) and not any(SYNTHETIC in (other.fields or []) for other in others):
        dataset.synthetic = False
    return upload
