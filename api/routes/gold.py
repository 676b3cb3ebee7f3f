from typing import Literal

import polars as pl
from fastapi import APIRouter, Request, Response, UploadFile

from ...engine.gold.agreement import Agreement, GoldKind
from ...engine.gold.evaluation import Evaluation, evaluate
from ...engine.gold.gold_sets import Split, read_labels, read_sheet
from ...engine.library.grid import GridReport, GridSettings
from ...engine.reports.subratings import subratings
from ...engine.result.filters import Filters
from ...frontend.access import EDITOR, VIEWER, Db
from ...frontend.downloads import SPREADSHEET, Format, frame_file, table_file, table_route
from ...service.fits import reports
from ...service.fits.encoders import prepare_to_read
from ...service.gold import corrections, grids, raters, samples, sheets
from ...service.jobs.jobs import Accepted
from ...service.kit.paging import Page
from ..idempotency import NO_STORE
from ..listing import listing
from ..reporting import add_report, filter_parameters, read_filters

router = APIRouter(tags=["gold sets and sub-ratings"])
add_report(router, "subratings", subratings)

AnySplit = Split | Literal["all"] | None


@router.post("/datasets/{dataset_id}/samples", status_code=201, dependencies=[EDITOR])
def create_sample(session: Db, dataset_id: str, body: samples.NewSample) -> samples.SampleView:
    """Draw reviews or sentences to label. Later fits leave out the sample's test reviews."""
    return samples.describe(session, samples.create_sample(session, dataset_id, body))


@listing(router, "/datasets/{dataset_id}/samples", VIEWER)
def list_samples(session: Db, page: Page, dataset_id: str) -> list[samples.SampleView]:
    return samples.list_samples(session, dataset_id, page)


@router.get("/samples/{sample_id}", dependencies=[VIEWER])
def get_sample(session: Db, sample_id: str) -> samples.SampleView:
    return samples.describe(session, samples.get_sample(session, sample_id))


@router.patch("/samples/{sample_id}", dependencies=[EDITOR])
def set_guidance(session: Db, sample_id: str, body: samples.Guidance) -> samples.SampleView:
    sample = samples.get_sample(session, sample_id)
    sample.guidance = body.guidance
    return samples.describe(session, sample)


@router.delete("/samples/{sample_id}", status_code=204, dependencies=[EDITOR])
def delete_sample(session: Db, sample_id: str) -> None:
    """Delete a sample with its raters, labels and grids."""
    samples.delete_sample(session, sample_id)


@router.get("/samples/{sample_id}/labels.{format}", dependencies=[VIEWER], **SPREADSHEET)
def download_sample_labels(session: Db, sample_id: str, format: Format) -> Response:
    """Every rater's labels, in the form that `whystars evaluate` reads."""
    sample = samples.get_sample(session, sample_id)
    labels = samples.labels(session, sample.id).with_columns(pl.col("aspects", "polarities").list.join(";"))
    labels = labels if sample.polarity else labels.drop("polarities")
    return frame_file(labels.rename({"review": "review_id"}), "labels", format, sample.name)


@router.get("/samples/{sample_id}/agreement", dependencies=[VIEWER])
def get_agreement(session: Db, sample_id: str, blind: bool = False) -> Agreement:
    """Fleiss' kappa and the three gold sets. `blind` uses the labels from before raters saw their disagreements."""
    return samples.sample_agreement(session, sample_id, blind=blind)


@router.get("/samples/{sample_id}/agreement/{table}.{format}", dependencies=[VIEWER], **table_route(Agreement))
def download_agreement(session: Db, sample_id: str, table: str, format: Format, blind: bool = False) -> Response:
    return table_file(samples.sample_agreement(session, sample_id, blind=blind), table, format, "agreement")


@router.post("/samples/{sample_id}/raters", status_code=201, dependencies=[EDITOR, NO_STORE])
def add_rater(session: Db, sample_id: str, body: raters.NewRater) -> raters.RaterLink:
    return raters.add_rater(session, sample_id, body.name)


@router.post("/raters/{rater_id}/link", dependencies=[EDITOR, NO_STORE])
def renew_link(session: Db, rater_id: str) -> raters.RaterLink:
    """A new link. The earlier one stops working, and the labels stay."""
    return raters.renew_link(session, raters.get_rater(session, rater_id))


@router.delete("/raters/{rater_id}", status_code=204, dependencies=[EDITOR])
def remove_rater(session: Db, rater_id: str) -> None:
    """Remove a rater with their labels."""
    raters.remove_rater(session, rater_id)


@listing(router, "/samples/{sample_id}/raters", VIEWER)
def list_raters(session: Db, page: Page, sample_id: str) -> list[samples.RaterView]:
    return samples.list_raters(session, sample_id, page)


@listing(router, "/raters/{rater_id}/labels", VIEWER, without=["others"])
def list_labels(session: Db, page: Page, rater_id: str) -> list[raters.Question]:
    """The sample's entries with this rater's answers."""
    return raters.questions(session, raters.get_rater(session, rater_id), page)


@router.post("/raters/{rater_id}/labels", dependencies=[EDITOR])
def save_labels(session: Db, rater_id: str, body: list[raters.Answer]) -> raters.Saved:
    return raters.save_answers(session, raters.get_rater(session, rater_id), body)


@router.post("/raters/{rater_id}/disagreements", dependencies=[EDITOR, NO_STORE])
def open_disagreements(session: Db, rater_id: str) -> list[raters.Question]:
    """The entries that others labelled otherwise. From now on this rater's answers no longer count as blind."""
    return raters.disagreements(session, raters.get_rater(session, rater_id))


@router.get("/raters/{rater_id}/sheet.{format}", dependencies=[VIEWER], **SPREADSHEET)
def download_sheet(session: Db, rater_id: str, format: Format) -> Response:
    """A sheet for this rater to fill in."""
    rater = raters.get_rater(session, rater_id)
    return frame_file(sheets.sheet(session, rater), rater.name, format, rater.sample.name)


@router.post("/raters/{rater_id}/sheet", dependencies=[EDITOR])
def upload_sheet(session: Db, rater_id: str, file: UploadFile) -> raters.Saved:
    """Take a filled-in sheet back. One wrong row saves nothing."""
    return sheets.save_sheet(session, raters.get_rater(session, rater_id), read_sheet(file.file))


@router.get("/fits/{fit_id}/evaluation", dependencies=[VIEWER], openapi_extra=filter_parameters())
def get_evaluation(
    request: Request, session: Db, fit_id: str, sample: str, kind: GoldKind = "inclusive", split: AnySplit = None
) -> Evaluation:
    """Score the fit on a sample's gold set. By default all entries count, or the test split if the fit had labels."""
    [filters] = read_filters(request, ["sample", "kind", "split"])
    return samples.score_fit(session, fit_id, sample, kind, split, filters=filters)


@router.post("/fits/{fit_id}/evaluation", dependencies=[VIEWER, NO_STORE])
def evaluate_file(
    session: Db, fit_id: str, file: UploadFile, kind: GoldKind = "inclusive", split: AnySplit = None
) -> Evaluation:
    """Score the fit on a file of labels, as `whystars evaluate` does. Nothing is stored."""
    fit, labels = reports.open_fit(session, fit_id), read_labels(read_sheet(file.file))
    prepare_to_read(fit.scorer, labels["text"])
    return evaluate(fit, labels, kind=kind, split=split)


@router.get(
    "/fits/{fit_id}/evaluation/{table}.{format}",
    dependencies=[VIEWER],
    openapi_extra=filter_parameters(),
    **table_route(Evaluation),
)
def download_evaluation(
    request: Request,
    session: Db,
    fit_id: str,
    table: str,
    format: Format,
    sample: str,
    kind: GoldKind = "inclusive",
    split: AnySplit = None,
) -> Response:
    return table_file(get_evaluation(request, session, fit_id, sample, kind, split), table, format, "evaluation")


@router.get("/fits/{fit_id}/sentence", dependencies=[EDITOR])
def get_sentence(session: Db, fit_id: str, review: str, at: int) -> corrections.SentenceView:
    """The sentence of a review at an offset, with what it is now taken to be about, before a correction."""
    return corrections.find_sentence(session, fit_id, review, at)


@router.post("/fits/{fit_id}/corrections", status_code=201, dependencies=[EDITOR, NO_STORE])
def correct_sentence(session: Db, fit_id: str, body: corrections.NewCorrection) -> corrections.CorrectionView:
    """Say what one sentence is about. The dataset's next `aspects` fit learns from it."""
    return corrections.correct(session, fit_id, body)


@listing(router, "/datasets/{dataset_id}/corrections", VIEWER)
def list_corrections(session: Db, page: Page, dataset_id: str) -> list[corrections.CorrectionView]:
    return corrections.list_corrections(session, dataset_id, page)


@listing(router, "/fits/{fit_id}/corrections", VIEWER)
def list_fit_corrections(session: Db, page: Page, fit_id: str, filters: Filters) -> list[corrections.CorrectionView]:
    """The dataset's corrections, newest first. A filter keeps those of this fit's reviews that pass it."""
    return corrections.fit_corrections(session, fit_id, filters, page)


@router.delete("/corrections/{correction_id}", status_code=204, dependencies=[EDITOR])
def delete_correction(session: Db, correction_id: str) -> None:
    corrections.delete_correction(session, correction_id)


@router.post("/samples/{sample_id}/grids", status_code=202, dependencies=[EDITOR])
def start_grid(session: Db, sample_id: str, body: GridSettings | None = None) -> Accepted:
    """Fit one model for each mix of priors and seed weight. The aspects default to the sample's."""
    grid = grids.request_grid(session, sample_id, body or GridSettings())
    return Accepted(id=grid.id, job=grid.job_id)


@listing(router, "/samples/{sample_id}/grids", VIEWER)
def list_grids(session: Db, page: Page, sample_id: str) -> list[grids.GridView]:
    return grids.list_grids(session, sample_id, page)


@router.get("/grids/{grid_id}", dependencies=[VIEWER])
def get_grid(session: Db, grid_id: str) -> GridReport:
    """The cells that are done, ranked on the training split and reported on the test split."""
    return grids.ranking(session, grid_id)


@router.post("/grids/{grid_id}/fits", status_code=202, dependencies=[EDITOR])
def fit_best_priors(session: Db, grid_id: str) -> Accepted:
    """Make a full fit with the settings of the grid's first model. It does not replace a current fit."""
    row = grids.fit_best(session, grid_id)
    return Accepted(id=row.id, job=row.job_id)


@router.get("/grids/{grid_id}/{table}.{format}", dependencies=[VIEWER], **table_route(GridReport))
def download_grid(session: Db, grid_id: str, table: str, format: Format) -> Response:
    return table_file(grids.ranking(session, grid_id), table, format, "grid")
