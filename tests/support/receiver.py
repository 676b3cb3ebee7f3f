"""A webhook receiver on loopback, which checks messages with the code that docs/schedules.md shows."""

from support.manual import examples
from support.outside.local_server import LocalServer

_example = {}
exec(examples("schedules.md", "python"), _example)


class Receiver(LocalServer):
    """Answers with the given statuses, and then with 204. `tls` is a context with a certificate for localhost."""

    def __init__(self, api, statuses=(), tls=None, retry_after=None, **webhook):
        super().__init__(tls=tls)
        self.headers = {"location": "/elsewhere"} | ({"retry-after": retry_after} if retry_after else {})
        self.faults = [(status, self.headers, b"") for status in statuses]
        url = f"https://localhost:{self.port}" if tls else self.url
        self.webhook = api.post("/webhooks", json={"url": f"{url}/hook", **webhook}).raise_for_status().json()

    def answer(self, request):
        return 204, self.headers, b""

    def messages(self, kind):
        checked = [_example["read_message"](self.webhook["secret"], one.body, one.headers) for one in self.requests]
        return [data for found, data in checked if found == kind]
