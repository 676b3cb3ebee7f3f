"""Swagger UI at /docs, from installed files, so that it loads with no internet and no inline script."""

from importlib.resources import files
from typing import Literal

from fastapi import APIRouter
from fastapi.responses import FileResponse, HTMLResponse

from ..frontend.access import VIEWER, Caller

router = APIRouter(dependencies=[VIEWER], include_in_schema=False)

PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>whystars API</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="/docs/swagger-ui.css">
</head>
<body>
<main id="swagger-ui" data-csrf="{csrf}"></main>
<script src="/docs/swagger-ui-bundle.js"></script>
<script src="/docs/docs.js"></script>
</body>
</html>
"""


@router.get("/docs")
async def docs_page(caller: Caller) -> HTMLResponse:
    return HTMLResponse(PAGE.format(csrf=caller.csrf_token or ""))


@router.get("/docs/{name}")
def docs_file(name: Literal["docs.js", "swagger-ui.css", "swagger-ui-bundle.js"]) -> FileResponse:
    return FileResponse(str(files(__package__ if name == "docs.js" else "fastapi_offline") / "static" / name))
