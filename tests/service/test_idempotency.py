from concurrent.futures import ThreadPoolExecutor


def post(client, path, key, **content):
    return client.post(path, headers={"Idempotency-Key": key}, **content)


def test_simultaneous_repeats_do_the_work_once(service_on_both):
    api = service_on_both.api
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: post(api, "/datasets", "one", json={"name": "d"}), range(8)))
    assert {(answer.status_code, answer.json()["id"]) for answer in answers} == {
        (201, api.get("/datasets").json()[0]["id"])
    }
    assert sum("Idempotent-Replayed" in answer.headers for answer in answers) == 7
    assert len(api.get("/datasets").json()) == 1


def test_a_key_belongs_to_one_caller_and_one_request(service):
    first = post(service.api, "/datasets", "one", json={"name": "d"})
    assert post(service.api, "/datasets", "one", json={"name": "other"}).status_code == 422
    assert post(service.client("editor"), "/datasets", "one", json={"name": "d"}).json()["id"] != first.json()["id"]
    assert post(service.client("viewer"), "/datasets", "one", json={"name": "d"}).status_code == 403


def test_a_refusal_does_not_use_up_the_key(service):
    assert post(service.api, "/datasets", "one", json={}).status_code == 422
    assert post(service.api, "/datasets", "one", json={"name": "d"}).status_code == 201


def test_a_repeated_upload_is_known_by_its_file(service):
    dataset = service.api.post("/datasets", json={"name": "d"}).json()["id"]
    first, again, other = (
        post(service.api, f"/datasets/{dataset}/uploads", "one", files={"file": ("a.csv", b"text,rating\n" + rows)})
        for rows in (b"Fine room,5\nBad bed,1\n", b"Fine room,5\nBad bed,1\n", b"Fine view,5\nBad bed,1\n")
    )
    assert (first.status_code, again.status_code, other.status_code) == (202, 202, 422)
    assert again.json() == first.json()
    service.wait(first.json()["job"])
    assert len(service.api.get(f"/datasets/{dataset}/jobs").json()) == 1
    assert service.api.get(f"/datasets/{dataset}").json()["reviews"] == 2


def test_a_secret_is_made_once_and_not_replayed(service):
    statuses = [post(service.api, "/keys", "one", json={"name": "k", "role": "viewer"}).status_code for _ in range(2)]
    assert statuses == [201, 409]
    assert [key["name"] for key in service.api.get("/keys").json()].count("k") == 1
