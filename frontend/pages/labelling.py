"""A rater's own pages. The link is their key, and opens nothing but their sample."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response, UploadFile
from fastapi.responses import HTMLResponse

from ...engine.export.spreadsheets import to_csv
from ...engine.gold.gold_sets import read_sheet
from ...service.datasets import datasets
from ...service.gold import raters, sheets
from ...service.tables.gold import Rater
from ..access import PUBLIC, Db
from ..downloads import attachment
from ..render import render

router = APIRouter(dependencies=[PUBLIC])

KEYS = "123456789abcdefghijklmnopqrstu"


def _rater(session: Db, token: str) -> Rater:
    return raters.rater_of(session, token)


Holder = Annotated[Rater, Depends(_rater)]


@router.get("/label/{token}")
def labelling_page(request: Request, session: Db, rater: Holder, token: str, compare: bool = False) -> HTMLResponse:
    questions = (raters.disagreements if compare else raters.questions)(session, rater)
    return render(
        request,
        "labelling.html",
        home=f"/label/{token}",
        rater=rater,
        synthetic=datasets.get_dataset(session, rater.sample.dataset_id).synthetic,
        compare=compare,
        choices=list(zip(KEYS, rater.sample.aspects, strict=False)),
        questions=[question.model_dump() for question in questions],
    )


@router.post("/label/{token}")
def answer(session: Db, rater: Holder, body: raters.Answer) -> raters.Saved:
    return raters.save_answers(session, rater, [body])


@router.get("/label/{token}/sheet.csv")
def own_sheet(session: Db, rater: Holder) -> Response:
    return attachment(to_csv(sheets.sheet(session, rater)), rater.sample.name, rater.name, suffix="csv")


@router.post("/label/{token}/sheet")
def return_sheet(session: Db, rater: Holder, file: UploadFile) -> raters.Saved:
    return sheets.save_sheet(session, rater, read_sheet(file.file))
