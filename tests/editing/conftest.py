import pytest

from support import servers
from support.subjects import subject_reviews

ASPECTS = {"service": ["staff", "reception"], "room": ["room", "rooms"]}
"""The other four subjects come out as free topics."""


class Analyst:
    """Works on a dataset of synthetic reviews over REST. `latest` is the fit that was made last."""

    def __init__(self, server):
        self.server, self.api, self.browser = server, server.api, server.client("editor", prefix="")
        self.dataset = servers.upload(server, subject_reviews(300).write_csv().encode())

    def fit(self, **settings):
        defaults = {"aspects": ASPECTS, "topics": 6, "chains": 4, "sweeps": 100}
        self.latest = servers.fit(self.server, self.dataset, **defaults | settings)
        return self.latest

    def refit(self, fit=None):
        accepted = self.api.post(f"/fits/{fit or self.latest}/refit").raise_for_status().json()
        self.server.wait(accepted["job"])
        self.latest = accepted["id"]
        return self.latest

    def get(self, path, fit=None, **query):
        return self.api.get(f"/fits/{fit or self.latest}/{path}", params=query).raise_for_status().json()

    def page(self, path, **query):
        return self.browser.get(f"/fits/{self.latest}/{path}", params=query).raise_for_status().text

    def topics(self, fit=None):
        """The topics that are shown, by id."""
        return {topic["id"]: topic for topic in self.get("topics", fit)["topics"] if not topic["hidden"]}

    def about(self, word, fit=None):
        """The id of the topic that ranks this word highest."""
        having = [topic for topic in self.get("summary", fit)["topics"] if word in topic["words"]]
        return min(having, key=lambda topic: topic["words"].index(word))["id"]

    def try_edit(self, topic, **change):
        return self.api.patch(f"/fits/{self.latest}/topics/{topic}", json=change)

    def edit(self, topic, **change):
        return self.try_edit(topic, **change).raise_for_status().json()

    def undo(self, topic):
        self.api.delete(f"/fits/{self.latest}/topics/{topic}").raise_for_status()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with servers.in_process(tmp_path_factory.mktemp("data")) as running:
        yield running


@pytest.fixture
def analyst(server):
    return Analyst(server)
