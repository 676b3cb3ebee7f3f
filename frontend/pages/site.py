"""What needs no key: static files, signing in, and error pages."""

import re
from collections.abc import Callable
from http import HTTPStatus
from pathlib import PurePath
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from ...service.kit.errors import NotFoundError, RateLimitError, SignInError
from .. import access
from ..access import PUBLIC, VIEWER
from ..assets import MEDIA_TYPES, assets, compressed, static_folder
from ..render import render

router = APIRouter()

TITLES = {403: "You may not do that", 404: "Nothing is here", 409: "Not ready", 422: "That cannot be shown"}


def local_path(path: str) -> str:
    """Where a redirect may lead: this path if it is one of this site, and otherwise the first page."""
    return path if re.fullmatch(r"/(?![/\\])[!-~]*", path) else "/"


@router.get("/static/{digest}/{name}", dependencies=[PUBLIC])
def static_file(request: Request, digest: str, name: str) -> Response:
    if name not in assets():
        raise NotFoundError("There is no such file. Reload the page.")
    content, headers = assets()[name], {}
    if f"/static/{digest}/" == static_folder():
        headers["Cache-Control"] = "public, max-age=31536000, immutable"
    if "gzip" in request.headers.get("Accept-Encoding", "") and len(compressed(name)) < len(content):
        content, headers = compressed(name), headers | {"Content-Encoding": "gzip", "Vary": "Accept-Encoding"}
    return Response(content, media_type=MEDIA_TYPES[PurePath(name).suffix], headers=headers)


@router.get("/sign-in", dependencies=[PUBLIC])
def sign_in_page(request: Request, token: str = "", next: str = "/") -> Response:
    if token:
        return sign_in(request, token, next)
    return render(request, "sign_in.html", next=next, problem=None)


@router.post("/sign-in", dependencies=[PUBLIC])
def sign_in(request: Request, key: Annotated[str, Form()] = "", next: Annotated[str, Form()] = "/") -> Response:
    response = RedirectResponse(local_path(next), 303)
    try:
        access.sign_in(request, response, key)
    except (SignInError, RateLimitError) as error:
        if request.state.principal and request.method == "GET":
            return response  # A used link, opened again by someone who is still signed in.
        status = 401 if isinstance(error, SignInError) else 429
        return render(request, "sign_in.html", status, next=next, problem=str(error))
    return response


@router.post("/sign-out", status_code=204, dependencies=[VIEWER])
def sign_out(request: Request, response: Response) -> None:
    access.sign_out(request, response)


def error_page(request: Request, status: int, detail: str) -> Response:
    """A page of a fit that got far enough has left its own way to refuse an address, which keeps the user's place."""
    refusal_page: Callable[[str], Response] | None = getattr(request.state, "refusal_page", None)
    if status == 422 and refusal_page:
        del request.state.refusal_page  # If that fails too, the plain page answers.
        return refusal_page(detail)
    title = TITLES.get(status, "Something went wrong")
    if detail == HTTPStatus(status).phrase:
        detail = "Check the address, or start again from the datasets."
    return render(request, "error.html", status, title=title, detail=detail, status=status)
