"""A template as the answer to a request."""

from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse

from ..service.jobs import lookout
from .templating import templates


def render(request: Request, template: str, status_code: int = 200, **values: Any) -> HTMLResponse:
    caller = request.state.principal
    shared = {
        "request": request,
        "csrf_token": caller and caller.csrf_token,
        "can_edit": bool(caller and caller.can("editor")),
        "is_admin": bool(caller and caller.can("admin")),
        "service_warnings": lookout.warnings if caller else [],
    }
    return HTMLResponse(templates.get_template(template).render(shared | values), status_code)
