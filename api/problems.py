"""The one mapping from errors to HTTP answers: RFC 9457 problem details, or a page for a browser."""

from http import HTTPStatus
from urllib.parse import urlencode

import structlog
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from pydantic import BaseModel, Field
from sqlalchemy.exc import DataError, IntegrityError, InterfaceError, OperationalError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from ..engine.core.errors import EncoderUnavailableError, InputError, LimitError, ScratchError, WhystarsError
from ..frontend.pages.site import error_page
from ..service.kit import disk
from ..service.kit.errors import (
    ConflictError,
    DiskFullError,
    ForbiddenError,
    NotFoundError,
    RateLimitError,
    SignInError,
    UnavailableError,
)
from .field_errors import FieldError, field_errors

API = "/api/v1"
MEDIA_TYPE = "application/problem+json"
STATUSES: dict[type[Exception], int] = {
    SignInError: 401,
    ForbiddenError: 403,
    NotFoundError: 404,
    ConflictError: 409,
    LimitError: 413,
    InputError: 422,
    RateLimitError: 429,
    UnavailableError: 503,
    DiskFullError: 503,
    ScratchError: 503,
    EncoderUnavailableError: 503,
}

log = structlog.get_logger()


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause and the remedy.")
    errors: list[FieldError] = Field([], description="The same for each field at fault, where that is known.")


def explain(error: Exception) -> tuple[int, str]:
    match error:
        case WhystarsError():
            return next((STATUSES[kind] for kind in type(error).__mro__ if kind in STATUSES), 500), str(error)
        case _ if disk.is_full(error):
            log.error("request failed", exc_info=error)
            return 503, disk.FULL
        case RequestValidationError():
            return 422, " ".join(f"{one.field or 'The request'}: {one.message}" for one in field_errors(error))
        case HTTPException():
            return error.status_code, str(error.detail)
        case ClientDisconnect():
            return 400, "The request broke off. Send it again."
        case DataError() | UnicodeEncodeError():
            return 422, "The request has a value that cannot be stored, such as a NUL character. Remove it."
    log.error("request failed", exc_info=error)
    match error:
        case IntegrityError():
            return 409, "Something that this request uses was changed or deleted meanwhile. Try again."
        case OperationalError() | InterfaceError():
            return 503, "The database is not answering. Try again shortly."
    return 500, "Something went wrong on our side. The server's log has the details under this request's id."


def answer(request: Request, error: Exception) -> Response:
    status, detail = explain(error)
    detail = detail.encode(errors="replace").decode()
    response: Response
    browsing = not request.url.path.startswith(API) and "text/html" in request.headers.get("Accept", "")
    if browsing and status == 401:
        target = request.url.path + (f"?{request.url.query}" if request.url.query else "")
        return RedirectResponse("/sign-in?" + urlencode({"next": target if request.method == "GET" else "/"}), 303)
    if browsing:
        response = error_page(request, status, detail)
    else:
        problem = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
        problem.errors = field_errors(error) if isinstance(error, RequestValidationError) else []
        fields = problem.model_dump(exclude=None if problem.errors else {"errors"})
        response = JSONResponse(fields, status, media_type=MEDIA_TYPE)
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    if isinstance(error, RateLimitError):
        response.headers["Retry-After"] = str(error.seconds)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response
