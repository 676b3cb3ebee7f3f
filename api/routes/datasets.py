from fastapi import APIRouter

from ...frontend.access import EDITOR, VIEWER, Db
from ...service.datasets import datasets, discarding
from ...service.datasets.datasets import DatasetName, DatasetView, NewDataset
from ...service.kit.paging import Page
from ..listing import listing

router = APIRouter(tags=["datasets"])


@router.post("/datasets", status_code=201, dependencies=[EDITOR])
def create_dataset(session: Db, body: NewDataset) -> DatasetView:
    return DatasetView.model_validate(datasets.create_dataset(session, body.name, provisional=body.provisional))


@listing(router, "/datasets", VIEWER)
def list_datasets(session: Db, page: Page) -> list[DatasetView]:
    return [DatasetView.model_validate(dataset) for dataset in datasets.list_datasets(session, page)]


@router.get("/datasets/{dataset_id}", dependencies=[VIEWER])
def get_dataset(session: Db, dataset_id: str) -> DatasetView:
    return DatasetView.model_validate(datasets.get_dataset(session, dataset_id))


@router.patch("/datasets/{dataset_id}", dependencies=[EDITOR])
def rename_dataset(session: Db, dataset_id: str, body: DatasetName) -> DatasetView:
    dataset = datasets.get_dataset(session, dataset_id)
    dataset.name = body.name
    return DatasetView.model_validate(dataset)


@router.delete("/datasets/{dataset_id}", status_code=204, dependencies=[EDITOR])
def delete_dataset(session: Db, dataset_id: str) -> None:
    """Delete a dataset with all its reviews and fits. This cannot be undone."""
    discarding.delete_dataset(session, dataset_id)
