import io
import zipfile
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from ...engine.export.bulk import bulk_files
from ...engine.reports.coefficients import coefficients
from ...engine.reports.comparison import compare
from ...engine.reports.drivers import drivers, what_if
from ...engine.reports.filter_choices import filter_choices
from ...engine.reports.headlines.overview import overview
from ...engine.reports.method import method
from ...engine.reports.own_words import topic_words
from ...engine.reports.scorecards.lookup import column_values
from ...engine.reports.search import search_reviews
from ...engine.reports.sentences import sentences
from ...engine.reports.side_by_side import FitComparison
from ...engine.reports.themes import themes
from ...engine.reports.topics import topics
from ...engine.reports.trends import trends
from ...frontend.access import VIEWER, Db
from ...frontend.bundle import report_html
from ...frontend.downloads import Format, attachment, file_route, table_file, table_route
from ...service.fits import reports
from ...service.fits.fits import get_fit
from ...service.gold.spot_checks import list_checks
from ..reporting import add_report, filter_parameters, read_filters

router = APIRouter(tags=["reports"], dependencies=[VIEWER])

add_report(router, "overview", overview)
add_report(router, "drivers", drivers)
add_report(router, "what-if", what_if)
add_report(router, "topics", topics)
add_report(router, "themes", themes)
add_report(router, "words", topic_words)
add_report(router, "sentences", sentences)
add_report(router, "reviews", search_reviews)
add_report(router, "trends", trends)
add_report(router, "comparison", compare)
add_report(router, "method", method)
add_report(router, "coefficients", coefficients)
add_report(router, "filters", filter_choices)
add_report(router, "values", column_values)

Fits = Annotated[
    list[str] | None, Query(max_length=reports.SIDE_BY_SIDE, description="By default the latest that succeeded.")
]


@router.get("/datasets/{dataset_id}/fit-comparison")
def compare_fits(session: Db, dataset_id: str, fit: Fits = None) -> FitComparison:
    """Each fit's error in predicting the ratings that all of them held out."""
    return reports.compare_fits(session, dataset_id, fit)


@router.get("/datasets/{dataset_id}/fit-comparison/{table}.{format}", **table_route(FitComparison))
def download_fit_comparison(session: Db, dataset_id: str, table: str, format: Format, fit: Fits = None) -> Response:
    return table_file(reports.compare_fits(session, dataset_id, fit), table, format, "fit comparison")


@router.get("/fits/{fit_id}/export.zip", openapi_extra=filter_parameters(), **file_route("zip"))
def download_parquet(request: Request, session: Db, fit_id: str) -> Response:
    """Posterior draws, per-review scores and clause labels as Parquet, with a manifest."""
    [filters] = read_filters(request)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in bulk_files(reports.open_fit(session, fit_id, filters), filters.describe()).items():
            archive.writestr(name, data)
    return attachment(buffer.getvalue(), "whystars", fit_id, filters.describe(), suffix="zip")


@router.get("/fits/{fit_id}/report.html", openapi_extra=filter_parameters(), **file_route("html"))
def download_report(request: Request, session: Db, fit_id: str) -> Response:
    """The one-file report, which opens offline and prints."""
    [filters] = read_filters(request)
    title = get_fit(session, fit_id).dataset.name
    fit = reports.open_fit(session, fit_id, filters)
    page = report_html(fit, filters.describe(), title, checks=list_checks(session, fit_id, fit.record))
    return attachment(page, title, "report", filters.describe(), suffix="html")
