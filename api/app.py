"""The FastAPI app: every `router` in api/routes under /api/v1, and every one in frontend/pages at the root."""

from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware

from ..frontend import pages
from ..service.kit.modules import modules_of
from . import docs, operations, problems, routes
from .bodies import validate_list
from .idempotency import idempotent
from .middleware import Gate, Observed, UnitOfWork
from .turns import Turns


def create_app() -> FastAPI:
    app = FastAPI(
        title="whystars",
        version=version("whystars"),
        summary="Why reviews get the stars they do.",
        openapi_url=None,
        openapi_tags=[{"name": name} for name in ("datasets", "reviews", "fits", "jobs", "reports")],
        middleware=[
            Middleware(Observed),
            Middleware(Gate),
            Middleware(GZipMiddleware, compresslevel=1),
            Middleware(Turns),
            Middleware(UnitOfWork),
        ],
        dependencies=[Depends(validate_list)],
    )
    for error in (HTTPException, RequestValidationError):
        app.add_exception_handler(error, problems.answer)
    app.include_router(operations.router)
    app.include_router(docs.router)
    for module in modules_of(routes):
        app.include_router(module.router, prefix=problems.API, dependencies=[Depends(idempotent)])
    for module in modules_of(pages):
        app.include_router(module.router, include_in_schema=False)
    return app
