"""Routes for any report: a function of a fit becomes a typed GET, with CSV and XLSX of each table."""

import inspect
from collections.abc import Callable, Collection
from typing import Annotated, Any, get_args, get_origin
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Query, Request, Response

from ..engine.core.errors import InputError
from ..engine.core.report import Report
from ..engine.reading.table import EXTRA
from ..engine.result.filters import Filters
from ..frontend.access import VIEWER, Db
from ..frontend.downloads import Format, table_file, table_route
from ..service.fits import reports
from ..service.gold.spot_checks import with_checks
from ..service.kit.settings import get_settings

NEXT_PAGE = {"headers": {"Link": {"description": "The next page, if there is one.", "schema": {"type": "string"}}}}
TEXTS = {"type": "array", "items": {"type": "string", "minLength": 1}}
FILTERS: dict[str, tuple[dict[str, Any], str]] = {
    "from": ({"type": "string", "examples": ["2024-01-01"]}, "The first day, or month, of the reviews."),
    "to": ({"type": "string", "examples": ["2024-06"]}, "The last day, or month."),
    "state": (TEXTS, "Any of these states, by code or name."),
    "country": (TEXTS, "Any of these countries, by code or name, as in `IT` or `Italy`."),
    "item": (TEXTS, f"Any of these items. The file's own columns work the same way, as `{EXTRA}NAME`."),
    "author": (TEXTS, "Any of these authors."),
    "language": (TEXTS, "Any of these detected languages, by code or name, as in `de` or `German`."),
    "source": (TEXTS, "Any of these files or feeds, by name."),
    "rating_min": ({"type": "number"}, "The lowest rating."),
    "rating_max": ({"type": "number"}, "The highest rating."),
    "about": ({"type": "string", "examples": ["pets"]}, "What the reviews are about, by meaning. It needs an encoder."),
    "strictness": ({"type": "integer", "minimum": 1, "maximum": 5}, "For `about`: from 1, the loosest. By default 3."),
}


def add_report(router: APIRouter, name: str, function: Callable[..., Report]) -> None:
    """Serve `function(fit, ...)` at /fits/{fit_id}/NAME, and its tables at /fits/{fit_id}/NAME/{table}.{format}.

    The function's other parameters become query parameters. One of type `Filters` becomes `PARAMETER.state` and so on.
    """
    signature = inspect.signature(function)
    kind = signature.return_annotation
    own = list(signature.parameters.values())[1:]
    nested = [one.name for one in own if Filters in (one.annotation, *get_args(one.annotation))]
    plain = [_in_query(one) for one in own if one.name not in nested]
    prefixes = ["", *(f"{parameter}." for parameter in nested)]

    def read(request: Request, values: dict[str, Any]) -> dict[str, Any]:
        filters = read_filters(request, [one.name for one in plain], prefixes)
        return values | {"filters": filters[0]} | dict(zip(nested, filters[1:], strict=True))

    def get(request: Request, session: Db, fit_id: str, **values: Any) -> Response:
        report = with_checks(session, fit_id, reports.report(session, fit_id, function, **read(request, values)))
        following = next_link(request, getattr(report, "next_cursor", None))
        return Response(report.model_dump_json(), headers=following, media_type="application/json")

    def get_table(request: Request, session: Db, fit_id: str, table: str, format: Format, **values: Any) -> Response:
        asked = read(request, values)
        report = with_checks(session, fit_id, reports.unpaged(session, fit_id, function, **asked))
        return table_file(report, table, format, name, asked["filters"].describe())

    slug = name.replace("-", "_").replace("/", "_")
    shared: dict[str, Any] = {
        "dependencies": [VIEWER],
        "openapi_extra": filter_parameters(prefixes, signature.parameters),
    }
    path = f"/fits/{{fit_id}}/{name}"
    router.get(path, name=f"get_{slug}", description=inspect.getdoc(function), response_model=kind, **shared)(
        with_parameters(get, plain)
    )
    if kind.table_names():
        whole = [one for one in plain if "cursor" not in signature.parameters or one.name not in ("cursor", "limit")]
        router.get(f"{path}/{{table}}.{{format}}", name=f"download_{slug}", **table_route(kind), **shared)(
            with_parameters(get_table, whole)
        )


def read_filters(request: Request, others: Collection[str] = (), prefixes: Collection[str] = ("",)) -> list[Filters]:
    """One filter for each prefix. An unknown parameter is refused: a mistyped filter would answer for all reviews."""
    known = [*others, *(prefix + key for prefix in prefixes for key in FILTERS)]
    for key in request.query_params:
        if key not in known and not key.startswith(tuple(prefix + EXTRA for prefix in prefixes)):
            raise InputError(f"There is no parameter {key[:80]!r} here. Choose from: {', '.join(known)}, {EXTRA}NAME.")
    return [Filters.from_query(request.query_params.multi_items(), prefix) for prefix in prefixes]


def filter_parameters(prefixes: Collection[str] = ("",), taken: Collection[str] = ()) -> dict[str, Any]:
    """The `openapi_extra` of a route that calls `read_filters`."""
    parameters = [
        {"name": prefix + key, "in": "query", "schema": schema, "description": description}
        for prefix in prefixes
        for key, (schema, description) in FILTERS.items()
        if prefix + key not in taken
    ]
    return {"parameters": parameters}


def next_link(request: Request, cursor: str | None) -> dict[str, str]:
    """The RFC 8288 header that leads to the next page, if there is one."""
    if cursor is None:
        return {}
    kept = [(key, value) for key, value in request.query_params.multi_items() if key != "cursor"]
    query = urlencode([*kept, ("cursor", cursor)])
    return {"Link": f'<{public_url(request, quote(request.url.path))}?{query}>; rel="next"'}


def public_url(request: Request, path: str) -> str:
    return str(get_settings().public_url or request.base_url).rstrip("/") + path


def _in_query(parameter: inspect.Parameter) -> inspect.Parameter:
    """FastAPI would look for a list in the body."""
    kind = parameter.annotation
    kinds = [kind, *get_args(kind), *(inner for outer in get_args(kind) for inner in get_args(outer))]
    listed = any(get_origin(one) in (list, tuple) for one in kinds)
    return parameter.replace(kind=parameter.KEYWORD_ONLY, annotation=Annotated[kind, Query()] if listed else kind)


def with_parameters(endpoint: Callable[..., Any], parameters: list[inspect.Parameter]) -> Callable[..., Any]:
    """Show FastAPI these parameters in place of the endpoint's `**values`."""
    signature = inspect.signature(endpoint)
    fixed = list(signature.parameters.values())[:-1]
    endpoint.__signature__ = signature.replace(parameters=fixed + parameters)  # type: ignore[attr-defined]
    return endpoint
