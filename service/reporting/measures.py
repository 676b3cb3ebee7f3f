"""The outside measures of a dataset, which any of its fits can be set against."""

import io
from typing import BinaryIO

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from ...engine.core.errors import LimitError
from ...engine.reading.measures import OutsideMeasure, read_measures
from ...engine.reports.outside import OutsideReport, Predictors, regress_outside
from ...engine.result.fit import Fit
from ...engine.result.theme_view import ThemeId
from ..datasets.datasets import get_dataset, lock_dataset
from ..kit.database import find, transaction
from ..kit.paging import Page, page_of
from ..tables.measures import MeasureRow

MAX_BYTES = 1_000_000


class MeasureView(OutsideMeasure):
    model_config = ConfigDict(from_attributes=True)

    id: str


class AddedMeasures(BaseModel):
    id: str = Field(description="The first measure's.")
    measures: list[MeasureView]


def add_measures(
    session: Session, dataset_id: str, file: BinaryIO, value: str | None, error: str | None, state: str | None
) -> AddedMeasures:
    """Store each measure of an uploaded table, in place of any that has its name."""
    get_dataset(session, dataset_id)
    data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise LimitError("A table of outside measures may take up to 1 MB. Keep one row per state.")
    measures = read_measures(io.BytesIO(data), value, error, state)
    lock_dataset(session, dataset_id)
    names = [measure.name for measure in measures]
    session.execute(delete(MeasureRow).where(MeasureRow.dataset_id == dataset_id, MeasureRow.name.in_(names)))
    rows = [MeasureRow(dataset_id=dataset_id, **measure.model_dump()) for measure in measures]
    session.add_all(rows)
    session.flush()
    return AddedMeasures(id=rows[0].id, measures=[MeasureView.model_validate(row) for row in rows])


def list_measures(session: Session, dataset_id: str, page: Page | None = None) -> list[MeasureView]:
    query = select(MeasureRow).where(MeasureRow.dataset_id == get_dataset(session, dataset_id).id)
    return [MeasureView.model_validate(row) for row in page_of(session, query, page, MeasureRow.name, MeasureRow.id)]


def get_measure(session: Session, measure_id: str) -> MeasureView:
    return MeasureView.model_validate(find(session, MeasureRow, measure_id, "outside measure"))


def delete_measure(session: Session, measure_id: str) -> None:
    session.execute(delete(MeasureRow).where(MeasureRow.id == get_measure(session, measure_id).id))


def outside(
    fit: Fit,
    measure: str,
    predictors: Predictors = "polarity_share",
    topics: tuple[str, ...] = (),
    shrunk: bool = True,
    theme: ThemeId = None,
) -> OutsideReport:
    """Regress the outside measure with this id on each state's mean rating, and then on its aspects too.

    Without `topics`, the largest aspects enter, up to one predictor for every five states. `shrunk=false` takes
    each state's plain means, as Wallace et al. (2014) do.
    """
    with transaction() as session:
        stored = get_measure(session, measure)
    return regress_outside(fit, [stored], predictors, topics, shrunk, theme)
