"""Routes for any list: a function of a page becomes a JSON list with cursor paging, and a CSV and XLSX download."""

import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar, get_args

import polars.selectors as cs
from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel

from ..engine.core.report import to_frame
from ..frontend.access import Db
from ..frontend.downloads import SPREADSHEET, Format, frame_file
from ..service.kit.paging import Page
from .reporting import NEXT_PAGE, filter_parameters, next_link, read_filters, with_parameters

Lister = TypeVar("Lister", bound=Callable[..., Sequence[BaseModel]])
Cursor = Annotated[str | None, Query(description="From the `Link` header of the page before.")]
Limit = Annotated[int | None, Query(ge=1, le=1000, description="Rows on a page.")]


def listing(
    router: APIRouter, path: str, role: Any, *, usual_limit: int | None = None, without: Sequence[str] = ()
) -> Callable[[Lister], Lister]:
    """Serve `function(session, page, ...)` at PATH, and all its rows at PATH.{format}, less the fields `without`.

    A parameter named `filters` is read from the query, as for a report.
    """
    table = path.rpartition("/")[2]

    def register(function: Lister) -> Lister:
        signature = inspect.signature(function)
        [row_type] = get_args(signature.return_annotation)
        rest = list(signature.parameters.values())[2:]
        own = [one.replace(kind=one.KEYWORD_ONLY) for one in rest if one.name != "filters"]
        filtered = "filters" in signature.parameters
        shared: dict[str, Any] = {"dependencies": [role], "openapi_extra": filter_parameters() if filtered else None}

        def read(request: Request, session: Db, page: Page, values: dict[str, Any]) -> Sequence[BaseModel]:
            if filtered:
                [values["filters"]] = read_filters(request, ["cursor", "limit", *(one.name for one in own)])
            return function(session, page, **values)

        def get(
            request: Request,
            response: Response,
            session: Db,
            cursor: Cursor = None,
            limit: Limit = usual_limit,
            **values: Any,
        ) -> Sequence[BaseModel]:
            page = Page(cursor, limit)
            rows = read(request, session, page, values)
            response.headers.update(next_link(request, page.next_cursor))
            return rows

        def download(request: Request, session: Db, format: Format, **values: Any) -> Response:
            frame = to_frame(row_type, read(request, session, Page(), values))
            return frame_file(frame.drop(cs.starts_with(name) for name in without), table, format)

        router.get(
            path,
            name=function.__name__,
            description=inspect.getdoc(function),
            response_model=signature.return_annotation,
            responses={200: NEXT_PAGE},
            **shared,
        )(with_parameters(get, own))
        router.get(
            path + ".{format}",
            name=function.__name__.replace("list_", "download_"),
            description="The whole list.",
            **SPREADSHEET,
            **shared,
        )(with_parameters(download, own))
        return function

    return register
