"""A dataset to upload to through REST, and a view of what is then stored."""

from sqlalchemy import select

from whystars.service.datasets.reviews import load_reviews
from whystars.service.kit.database import transaction
from whystars.service.tables import all_tables


class Dataset:
    def __init__(self, service, **more):
        self.service, self.api = service, service.api
        self.id = self.api.post("/datasets", json={"name": "Hotels", **more}).json()["id"]

    def upload(self, content, status="succeeded", name="a.csv", **data):
        accepted = self.api.post(f"/datasets/{self.id}/uploads", files={"file": (name, content)}, data=data)
        return self.finish(accepted, status)

    def finish(self, accepted, status="succeeded"):
        assert accepted.status_code == 202, accepted.text
        self.service.wait(accepted.json()["job"], status)
        return self.api.get(f"/uploads/{accepted.json()['id']}").json()

    def post(self, reviews, **params):
        return self.api.post(f"/datasets/{self.id}/reviews", json=reviews, params=params)

    def undo(self, upload):
        return self.api.post(f"/uploads/{upload['id']}/undo")

    def load(self, as_of=None):
        with transaction() as session:
            return load_reviews(session, self.id, as_of)

    def texts(self, as_of=None):
        table = self.load(as_of).table
        assert as_of or self.api.get(f"/datasets/{self.id}").json()["reviews"] == table.height
        return dict(table.select("id", "text").rows())


def everything_stored():
    with transaction() as session:
        return repr([session.execute(select(table)).all() for table in all_tables().sorted_tables])


def counts(upload):
    return upload["added"], upload["updated"], upload["unchanged"]
