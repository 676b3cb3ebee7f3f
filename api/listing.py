"""Routes for any list: a function of a page becomes a JSON list with cursor paging, and a CSV and XLSX download."""

import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar, get_args

import polars.selectors as cs
from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel

from ..engine.analyses.report import to_frame
from ..frontend.access import Db
from ..service.paging import Page
from .reporting import NEXT_PAGE, SPREADSHEET, Format, frame_file, next_link, taking

Lister = TypeVar("Lister", bound=Callable[..., Sequence[BaseModel]])
Cursor = Annotated[str | None, Query(description="From the `Link` header of the page before.")]
Limit = Annotated[int | None, Query(ge=1, le=1000, description="Rows on a page.")]


def listing(
    router: APIRouter, path: str, role: Any, *, usual_limit: int | None = None, without: Sequence[str] = ()
) -> Callable[[Lister], Lister]:
    """Serve `function(session, page, ...)` at PATH, and all its rows at PATH.{format}, less the fields `without`."""
    table = path.rpartition("/")[2]

    def register(function: Lister) -> Lister:
        signature = inspect.signature(function)
        [row_type] = get_args(signature.return_annotation)
        own = [one.replace(kind=one.KEYWORD_ONLY) for one in list(signature.parameters.values())[2:]]

        def get(
            request: Request,
            response: Response,
            session: Db,
            cursor: Cursor = None,
            limit: Limit = usual_limit,
            **values: Any,
        ) -> Sequence[BaseModel]:
            page = Page(cursor, limit)
            rows = function(session, page, **values)
            response.headers.update(next_link(request, page.next_cursor))
            return rows

        def download(session: Db, format: Format, **values: Any) -> Response:
            frame = to_frame(row_type, function(session, Page(), **values))
            return frame_file(frame.drop(cs.starts_with(name) for name in without), table, format)

        router.get(
            path,
            name=function.__name__,
            description=inspect.getdoc(function),
            dependencies=[role],
            response_model=signature.return_annotation,
            responses={200: NEXT_PAGE},
        )(taking(get, own))
        router.get(
            path + ".{format}",
            name=function.__name__.replace("list_", "download_"),
            description="The whole list.",
            dependencies=[role],
            **SPREADSHEET,
        )(taking(download, [one for one in own if f"{{{one.name}}}" in path]))
        return function

    return register
