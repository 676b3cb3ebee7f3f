"""Every schema of the OpenAPI document has an example, and each example is valid."""

import json
import typing

import jsonschema_rs
import pytest
from fastapi.routing import iter_route_contexts
from pydantic import TypeAdapter

from support.servers import shared_app
from whystars.api.openapi import describe


@pytest.fixture(scope="module")
def document():
    return describe(shared_app())


def bodies(operation):
    for body in (operation.get("requestBody", {}), *operation["responses"].values()):
        yield from (
            content for kind, content in body.get("content", {}).items() if kind.endswith(("json", "form-data"))
        )


def examples(document, schema):
    named = document["components"]["schemas"].get(schema.get("$ref", "").rpartition("/")[2], {})
    return (schema | named)["examples"]


def test_every_schema_has_an_example_that_it_accepts(document):
    operations = [operation for path in document["paths"].values() for operation in path.values()]
    used = {json.dumps(body["schema"]): body["schema"] for operation in operations for body in bodies(operation)}
    named = document["components"]["schemas"]
    assert len(named) > 100
    for schema in [*used.values(), *(schema for name, schema in named.items() if name != "JsonValue")]:
        validator = jsonschema_rs.Draft202012Validator(
            schema | {"components": {"schemas": named}}, validate_formats=True
        )
        assert not validator.is_valid("untyped"), schema
        assert examples(document, schema), schema
        for example in examples(document, schema):
            assert example, schema
            validator.validate(example)


def test_the_models_accept_the_examples_too(document):
    """They have rules that JSON Schema cannot state."""
    checked = 0
    for route in iter_route_contexts(shared_app().routes):
        if not (route.include_in_schema and route.path_format in document["paths"]):
            continue
        operation = document["paths"][route.path_format][min(route.methods).lower()]
        request = typing.get_type_hints(route.endpoint).get(route.body_field and route.body_field.name)
        answer = operation["responses"][str(route.status_code or 200)]
        for kind, body in [(request, operation.get("requestBody")), (route.response_model, answer)]:
            if kind and "application/json" in body.get("content", {}):
                for example in examples(document, body["content"]["application/json"]["schema"]):
                    TypeAdapter(kind).validate_json(json.dumps(example))
                    checked += 1
    assert checked > 80


def test_the_first_examples_agree_with_themselves_and_each_other(document):
    shown = {name: schema["examples"][0] for name, schema in document["components"]["schemas"].items()}
    dataset, fit, job = shown["DatasetView"], shown["FitView"], shown["JobView"]
    assert len({dataset["id"], fit["id"], job["id"]}) == 3
    assert (fit["id"], fit["dataset_id"], fit["job"]) == (dataset["current_fit"], dataset["id"], job["id"])
    assert shown["Accepted"]["id"] != shown["Accepted"]["job"] == job["id"]
    assert job["started_at"] < job["finished_at"]
    assert shown["CreatedShare"]["created_at"] < shown["CreatedShare"]["expires_at"]
    assert shown["CreatedWebhook"]["last_result"] is None
    summary, what_if = shown["Summary"], shown["WhatIf"]
    [driver], holdout = summary["drivers"], summary["holdout"]
    assert holdout["r2"] == pytest.approx(1 - (holdout["rmse"] / holdout["baseline_rmse"]) ** 2, abs=0.005)
    assert holdout["word_log_likelihood"] < 0
    assert driver["reviews"] == pytest.approx(driver["reach"] * summary["reviews"])
    assert driver["gain"] == pytest.approx(-driver["reach"] * driver["stars"], abs=0.005)
    assert what_if["stars"] == pytest.approx(what_if["change"] * driver["reach"] * driver["stars"], abs=0.0005)
    assert what_if["new_average"] == pytest.approx(what_if["average"] + what_if["stars"])
