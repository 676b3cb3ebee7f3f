"""The OpenAPI document: FastAPI's own, with what the middleware adds to every route."""

import copy
from collections.abc import Iterator
from typing import Any

from fastapi import FastAPI
from fastapi.dependencies.models import Dependant
from fastapi.routing import RouteContext, iter_route_contexts

from ..frontend.access import Needs
from ..service.access.keys import ROLES
from . import idempotency, problems
from .examples import add_examples

IDEMPOTENCY_KEY = {
    "name": idempotency.HEADER,
    "in": "header",
    "description": "For 24 hours, the same request with the same key gets the first answer and does nothing more.",
    "schema": {"type": "string"},
}


def _needs(dependant: Dependant) -> Iterator[Needs]:
    for one in dependant.dependencies:
        yield from [one.call] if isinstance(one.call, Needs) else _needs(one)


def least_role(route: RouteContext) -> str | None:
    """The role that a route asks for, `public`, or None if it does not say."""
    roles = [need.role or "public" for need in _needs(route.dependant)]
    return max(roles, key=["public", *ROLES].index, default=None)


def describe(app: FastAPI) -> dict[str, Any]:
    document = copy.deepcopy(app.openapi())
    components = document["components"]
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    schema = problems.Problem.model_json_schema(ref_template="#/components/schemas/{model}")
    components["schemas"] |= schema.pop("$defs") | {"Problem": schema}
    for name in ("HTTPValidationError", "ValidationError"):
        components["schemas"].pop(name, None)
    problem = {"content": {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}}
    for route in iter_route_contexts(app.routes):
        for method, operation in document["paths"].get(route.path_format, {}).items():
            if method.upper() not in (route.methods or ()):
                continue
            operation["responses"].pop("422", None)
            operation["responses"]["default"] = {"description": "An error, as RFC 9457 problem details."} | problem
            if (role := least_role(route)) != "public":
                operation["security"] = [{"key": []}]
                operation["description"] = f"{operation.get('description', '')}\n\nLeast role: {role}.".strip()
            if method == "post":
                operation.setdefault("parameters", []).append(IDEMPOTENCY_KEY)
    add_examples(document)
    return document
