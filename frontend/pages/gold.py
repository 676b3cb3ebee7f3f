"""Gold sets: samples, raters, agreement, a fit's score, grids and corrections."""

from typing import Literal

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from ...engine.core.errors import InputError
from ...engine.gold.agreement import GoldKind
from ...engine.gold.gold_sets import Split
from ...engine.library.grid import GridSettings
from ...engine.models.registry import model_class
from ...service.gold import corrections, fit_labels, grids, samples
from ...service.kit.errors import NotFoundError
from ..access import EDITOR, VIEWER
from ..context import FitPage
from ..figures.gold import f1_by_aspect, grid_map

router = APIRouter(dependencies=[VIEWER])

MISTAKES_SHOWN = 100


def _sample(page: FitPage, sample_id: str) -> samples.SampleView:
    sample = samples.get_sample(page.session, sample_id)
    if sample.dataset_id != page.dataset.id:
        raise NotFoundError("This sample belongs to another dataset. Open it from one of that dataset's fits.")
    return samples.describe(page.session, sample)


@router.get("/fits/{fit_id}/gold")
def gold_page(page: FitPage) -> HTMLResponse:
    return page.render(
        "gold.html",
        tab="gold",
        samples=samples.list_samples(page.session, page.dataset.id),
        corrections=corrections.fit_corrections(page.session, page.id, page.filters),
        seeded=[topic.id for topic in page.record.topics if topic.is_aspect],
        learns=model_class(page.record.settings.model).learns_from_labels,
        usable_labels=fit_labels.usable_labels(page.session, page.id) if page.can_edit else 0,
    )


@router.get("/fits/{fit_id}/gold/{sample_id}")
def sample_page(page: FitPage, sample_id: str) -> HTMLResponse:
    sample = _sample(page, sample_id)
    discussed = not all(rater.blind for rater in sample.raters)
    return page.render(
        "gold_sample.html",
        tab="gold",
        sample=sample,
        agreement=samples.sample_agreement(page.session, sample.id),
        blind=samples.sample_agreement(page.session, sample.id, blind=True) if discussed else None,
        grids=grids.list_grids(page.session, sample.id),
        defaults=GridSettings(),
    )


@router.get("/fits/{fit_id}/gold/{sample_id}/score")
def score_page(
    page: FitPage, sample_id: str, kind: GoldKind = "inclusive", split: Split | Literal["all"] | None = None
) -> HTMLResponse:
    values = {"sample": _sample(page, sample_id), "kind": kind, "split": split}
    try:
        report = samples.score_fit(page.session, page.id, sample_id, kind, split, MISTAKES_SHOWN, page.filters)
    except InputError as error:
        return page.render("gold_score.html", tab="gold", report=None, problem=str(error), **values)
    return page.render("gold_score.html", tab="gold", report=report, figure=f1_by_aspect(report), **values)


@router.get("/fits/{fit_id}/grids/{grid_id}")
def grid_page(page: FitPage, grid_id: str) -> HTMLResponse:
    grid = grids.describe(page.session, grids.get_grid(page.session, grid_id))
    report = grids.ranking(page.session, grid.id)
    weights = sorted({cell.seed_weight for cell in report.cells}, key=lambda weight: weight or 0)
    maps = [(weight, grid_map(report, weight)) for weight in weights]
    return page.render(
        "gold_grid.html", tab="gold", sample=_sample(page, grid.sample_id), grid=grid, report=report, maps=maps
    )


@router.get("/fits/{fit_id}/correct", dependencies=[EDITOR])
def correction_page(page: FitPage, review: str, at: int) -> HTMLResponse:
    sentence = corrections.find_sentence(page.session, page.id, review, at)
    return page.render("correction.html", tab="gold", review=review, sentence=sentence)
