"""Requests generated from the OpenAPI document, valid and not, against a dataset with a finished fit."""

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error

from support.scenes import demo_csv
from support.servers import configured, fit, in_process
from whystars.service.kit.schema import migrate

pytestmark = pytest.mark.system


@pytest.mark.parametrize(("database", "examples"), [("sqlite", 4), ("postgres", 8)])
def test_no_request_causes_a_server_error(database, examples, request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if database == "postgres" else ""
    with configured(data_dir=tmp_path, database_url=url):
        migrate()
    with in_process(tmp_path, url) as service:
        dataset = service.api.post("/datasets", json={"name": "d"}).json()["id"]
        upload = service.api.post(f"/datasets/{dataset}/uploads", files={"file": ("a.csv", demo_csv(200))}).json()
        service.wait(upload["job"])
        real = {
            "dataset_id": dataset,
            "upload_id": upload["id"],
            "job_id": upload["job"],
            "fit_id": fit(service, dataset),
        }
        client = service.client("admin", prefix="")
        schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
        schema.app = service.app
        operations = sorted((result.ok() for result in schema.get_all_operations()), key=deletes_last)
        statuses = set()
        for operation in operations:

            @settings(max_examples=examples, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
            @given(st.one_of(operation.as_strategy(mode) for mode in GenerationMode))
            def attempt(case):
                # Real ids take a request past the 404 and into the code that reads the rest of it.
                case.path_parameters.update({name: real[name] for name in real.keys() & case.path_parameters.keys()})
                response = case.call(
                    base_url="http://127.0.0.1", headers={"Authorization": client.headers["Authorization"]}
                )
                statuses.add(response.status_code)
                case.validate_response(response, checks=[not_a_server_error])

            attempt()
        assert {200, 201, 202, 422} <= statuses


def deletes_last(operation):
    """And the dataset last of all."""
    return operation.method == "delete", -len(operation.path)
