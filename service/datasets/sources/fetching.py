"""A source's requests. No error here quotes an address or an answer, since either can hold a secret."""

import io
import json
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import IO, Any

import httpx

from ....engine.core.errors import WhystarsError
from ...kit.network import asked_pause

MOST_REDIRECTS = 10
PAGE_BYTES, PAGE_SECONDS = 32 * 2**20, 120
USUAL_PAUSE_SECONDS = 60
"""After a rate limit that does not say how long to wait."""
_OVER_QUOTA = re.compile(rb"rateLimitExceeded|quotaExceeded|RESOURCE_EXHAUSTED", re.IGNORECASE)
"""Some of Google's APIs report a rate limit as a 403 with one of these reasons."""
_REFUSALS = {
    401: "The service did not accept the credentials (401). Replace them.",
    403: "The service refused access (403). Check what the credentials are allowed to read.",
    404: "The service has nothing under this name or address (404). Check it.",
}


class SourceError(WhystarsError):
    """Trying again at once would not help."""


class RefusedError(SourceError):
    def __init__(self, status: int) -> None:
        super().__init__(_REFUSALS.get(status, f"The service refused the request ({status}). Check the settings."))
        self.status = status


class OutageError(WhystarsError):
    """The service is down or silent, which may pass."""


class ThrottledError(WhystarsError):
    def __init__(self, seconds: float) -> None:
        super().__init__("The service's rate limit was reached.")
        self.seconds = seconds


class Fetcher:
    """`tick` is called often, so that a cancelled pull stops."""

    def __init__(self, client: httpx.Client, tick: Callable[[], None]) -> None:
        self._client, self._tick = client, tick

    def download(
        self, url: httpx.URL, headers: Mapping[str, str], file: IO[bytes], most_bytes: int, most_seconds: float
    ) -> httpx.Response:
        """GET into a file. `headers`, and a password in the address, go to no other site than the first."""
        first = url
        for _ in range(MOST_REDIRECTS + 1):
            trusted = same_site(first, url)
            url = url.copy_with(userinfo=first.userinfo if trusted else b"")
            with self._answer("GET", url, headers=headers if trusted else {}) as answer:
                if answer.next_request is None:
                    self._read(answer, file, most_bytes, most_seconds)
                    return answer
                url = answer.next_request.url
            if url.scheme not in ("http", "https"):
                raise SourceError("The service redirected to something that is no web address. Check the address.")
        raise SourceError(f"The service redirected more than {MOST_REDIRECTS} times. Check the address.")

    def post(self, url: str, headers: Mapping[str, str], content: bytes) -> bytes:
        """The answer's body. What is posted is a secret, so no redirect is followed."""
        body = io.BytesIO()
        with self._answer("POST", httpx.URL(url), headers=headers, content=content) as answer:
            if not answer.is_success:
                raise RefusedError(answer.status_code)
            self._read(answer, body, PAGE_BYTES, PAGE_SECONDS)
        return body.getvalue()

    @contextmanager
    def _answer(self, method: str, url: httpx.URL, **options: Any) -> Iterator[httpx.Response]:
        """An answer below 400, with its body unread."""
        self._tick()
        try:
            with closing(self._client.send(self._client.build_request(method, url, **options), stream=True)) as answer:
                status = answer.status_code
                if status == 429 or (status == 403 and _OVER_QUOTA.search(next(answer.iter_bytes(4096), b""))):
                    raise ThrottledError(asked_pause(answer) or USUAL_PAUSE_SECONDS)
                if status >= 500 or status == 408:
                    raise OutageError(f"The service answered {status}.")
                if status >= 400:
                    raise RefusedError(status)
                yield answer
        except httpx.TimeoutException as error:
            raise OutageError("The service did not answer in time.") from error
        except httpx.ConnectError as error:
            raise OutageError("No connection could be made. Check the host's name and certificate.") from error
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise OutageError(f"The service's answer was broken ({type(error).__name__}).") from error

    def _read(self, answer: httpx.Response, file: IO[bytes], most_bytes: int, most_seconds: float) -> None:
        deadline = time.monotonic() + most_seconds
        for chunk in answer.iter_bytes():
            self._tick()
            file.write(chunk)
            if file.tell() > most_bytes:
                raise SourceError(f"The answer is over the limit of {most_bytes // 2**20:,} MB. Check the address.")
            if time.monotonic() > deadline:
                raise OutageError("The service took too long over its answer.")


class Api:
    """A JSON service. `sign_in` gives the headers of a request, and is called again when they expire."""

    def __init__(self, fetcher: Fetcher, sign_in: Callable[[], dict[str, str]], seconds_apart: float = 0) -> None:
        self._fetcher, self._sign_in, self._seconds_apart = fetcher, sign_in, seconds_apart
        self._credentials: dict[str, str] | None = None
        self._free_at = 0.0
        self.last_headers = httpx.Headers()

    def get(self, url: str, **query: str | int | None) -> dict[str, Any]:
        address = httpx.URL(url).copy_merge_params({name: one for name, one in query.items() if one is not None})
        try:
            return self._get(address)
        except RefusedError as error:
            if error.status != 401:
                raise
        self._credentials = None
        return self._get(address)

    def _get(self, url: httpx.URL) -> dict[str, Any]:
        self._credentials = self._credentials or self._sign_in()
        time.sleep(max(self._free_at - time.monotonic(), 0))
        self._free_at, body = time.monotonic() + self._seconds_apart, io.BytesIO()
        self.last_headers = self._fetcher.download(url, self._credentials, body, PAGE_BYTES, PAGE_SECONDS).headers
        try:
            return dict(json.loads(body.getvalue()).items())
        except (ValueError, AttributeError, RecursionError) as error:
            raise OutageError("The service's answer was not the JSON that it should be.") from error


def same_site(first: httpx.URL, other: httpx.URL) -> bool:
    """The same scheme, host and port, or the usual step up from http to https."""
    upgraded = (first.scheme, first.port, other.scheme, other.port) == ("http", None, "https", None)
    return first.host == other.host and (upgraded or (first.scheme, first.port) == (other.scheme, other.port))
