import pytest

from support import servers

pytestmark = pytest.mark.system


def test_measures_are_kept_replaced_and_deleted(service_on_both, measures_file):
    api = service_on_both.api
    path = f"/datasets/{api.post('/datasets', json={'name': 'd'}).json()['id']}/measures"
    first, second = (api.post(path, files={"file": measures_file.read_bytes()}) for _ in range(2))
    assert (first.status_code, first.json()["measures"][0]["errors"]["FL"]) == (201, 30)
    for content, status in [(b"state,a\nParis,1\n", 422), (b"", 422), (b"state,a\n" + b"CA,1\n" * 300_000, 413)]:
        assert api.post(path, files={"file": content}).status_code == status
    assert api.get(path).json() == second.json()["measures"]
    assert api.delete(f"/measures/{first.json()['id']}").status_code == 404
    assert api.delete(f"/measures/{second.json()['id']}").status_code == 204
    assert api.get(path).json() == []


@pytest.fixture(scope="module")
def served(chain, tmp_path_factory):
    with servers.in_process(tmp_path_factory.mktemp("data")) as service:
        dataset = servers.upload(service, chain.write_csv().encode())
        yield service, dataset, servers.fit(service, dataset)


def test_states_and_changes_take_filters_and_options(served, chain):
    service, _, fit = served
    report = service.api.get(f"/fits/{fit}/states?by=item&topic=cleanliness&measure=complaint&state=FL").json()
    assert {row["segment"] for row in report["estimates"]} == set(chain.filter(state="FL")["item"])
    assert service.api.get(f"/fits/{fit}/states?by=nothing").status_code == 422
    alerts = service.api.get(f"/fits/{fit}/changes?by=state&by=trip_type").json()["alerts"]
    assert (alerts[0]["topic"], alerts[0]["by"], alerts[0]["direction"]) == ("check-in", None, "rose")
    assert "check-in" in service.api.get(f"/fits/{fit}/changes/alerts.csv").text


def test_an_uploaded_measure_is_regressed(served, measures_file):
    service, dataset, fit = served
    measure = service.api.post(f"/datasets/{dataset}/measures", files={"file": measures_file.read_bytes()}).json()["id"]
    query = f"measure={measure}&topics=service&topics=room&predictors=complaint"
    (result,) = service.api.get(f"/fits/{fit}/outside?{query}").json()["results"]
    assert (result["predictors"], result["standard_errors"]) == (2, True)
    assert len(service.api.get(f"/fits/{fit}/outside/points.csv?{query}").text.splitlines()) == result["states"] + 1
    pages = service.client("viewer", prefix=f"/fits/{fit}")
    for shrunk in ("true", "false"):
        (found,) = service.api.get(f"/fits/{fit}/outside?{query}&shrunk={shrunk}").json()["results"]
        assert f"{found['likelihood_ratio']:.1f} on 2 degrees" in pages.get(f"/outside?{query}&shrunk={shrunk}").text
    assert service.api.get(f"/fits/{fit}/outside?measure=nothing").status_code == 404


@pytest.mark.parametrize(
    ("address", "text"),
    [
        ("map?measure=overall", "Mean rating: whatever the topic"),
        ("map?state=PR", "Too few reviews"),
        ("map?rating_min=9", "No review passes"),
        ("map?by=item&measure=share", "from both ends"),
        ("changes?state=PR", "Each period needs 20 reviews"),
        ("changes?start=2026-01-01&baseline_end=2026-02-01", "no overlap"),
        ("changes?start=2025-01-01&end=2025-12-31", "No clear change"),
    ],
)
def test_pages_explain_thin_and_wrong_choices(served, address, text):
    service, _, fit = served
    answer = service.client("viewer", prefix="").get(f"/fits/{fit}/{address}")
    assert answer.status_code == 200
    assert text in answer.text


def test_pages_of_reviews_with_no_state_or_date_say_so(served, chain, measures_file):
    service = served[0]
    dataset = servers.upload(service, chain.head(400).select("text", "rating").write_csv().encode())
    fit = servers.fit(service, dataset, model="sentence-lda", topics=3)
    service.api.post(f"/datasets/{dataset}/measures", files={"file": measures_file.read_bytes()}).raise_for_status()
    pages = service.client("viewer", prefix=f"/fits/{fit}")
    for address, text in [("map", "have no states"), ("changes", "have no dates"), ("outside", "ratings in 0 states")]:
        assert text in pages.get(f"/{address}").raise_for_status().text
