from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from ...service.access import keys
from ..access import ADMIN, Db
from ..render import render

router = APIRouter(dependencies=[ADMIN])


@router.get("/keys")
def keys_page(request: Request, session: Db) -> HTMLResponse:
    return render(request, "keys.html", keys=keys.list_keys(session))
