"""The lists of fits, uploads, share links and keys as CSV and XLSX."""

import polars.selectors as cs
from fastapi import APIRouter, Response

from ...engine.analyses.report import to_frame
from ...frontend.access import ADMIN, EDITOR, VIEWER, Db
from ...service import fits, keys, shares, uploads
from ...service.fits import FitView
from ...service.keys import KeyView
from ...service.reports import MAX_EXPORT_ROWS
from ...service.shares import Share
from ...service.uploads import UploadView
from ..reporting import Format, file_route, frame_file

router = APIRouter(tags=["reports"])

SPREADSHEET = file_route("csv", "xlsx")


@router.get("/datasets/{dataset_id}/fits.{format}", dependencies=[VIEWER], **SPREADSHEET)
def download_fits(session: Db, dataset_id: str, format: Format) -> Response:
    rows = [FitView.of(row) for row in fits.list_fits(session, dataset_id)]
    return frame_file(to_frame(FitView, rows), "fits", format)


@router.get("/datasets/{dataset_id}/uploads.{format}", dependencies=[VIEWER], **SPREADSHEET)
def download_uploads(session: Db, dataset_id: str, format: Format) -> Response:
    rows = [UploadView.of(row) for row in uploads.list_uploads(session, dataset_id, MAX_EXPORT_ROWS)]
    return frame_file(to_frame(UploadView, rows).drop(cs.starts_with("preview", "questions")), "uploads", format)


@router.get("/fits/{fit_id}/shares.{format}", dependencies=[EDITOR], **SPREADSHEET)
def download_shares(session: Db, fit_id: str, format: Format) -> Response:
    frame = to_frame(Share, shares.list_shares(session, fit_id))
    return frame_file(frame.drop(cs.starts_with("filters")), "shares", format)


@router.get("/keys.{format}", dependencies=[ADMIN], **SPREADSHEET)
def download_keys(session: Db, format: Format) -> Response:
    rows = [KeyView.model_validate(key) for key in keys.list_keys(session)]
    return frame_file(to_frame(KeyView, rows), "keys", format)
