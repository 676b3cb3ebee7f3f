"""A webhook receiver on loopback, which checks messages with the code that docs/schedules.md shows."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.manual import examples

_example = {}
exec(examples("schedules.md", "python"), _example)


class Receiver:
    """Answers with the given statuses, and then with 204. `tls` is a context with a certificate for localhost."""

    def __init__(self, api, statuses=(), tls=None, retry_after=None, **webhook):
        self.requests, statuses = [], list(statuses)
        requests = self.requests

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                requests.append((self.path, self.rfile.read(int(self.headers["content-length"])), dict(self.headers)))
                self.send_response(statuses.pop(0) if statuses else 204)
                self.send_header("location", "/elsewhere")
                if retry_after:
                    self.send_header("retry-after", retry_after)
                self.end_headers()

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        url = f"{'https://localhost' if tls else 'http://127.0.0.1'}:{self.server.server_port}/hook"
        self.webhook = api.post("/webhooks", json={"url": url, **webhook}).raise_for_status().json()

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.02]).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def messages(self, kind):
        checked = [
            _example["read_message"](self.webhook["secret"], body, headers) for _, body, headers in self.requests
        ]
        return [data for found, data in checked if found == kind]
