"""A file at a URL, in any format that an upload may have."""

import hashlib
import re
from typing import IO, Literal
from urllib.parse import parse_qs

import httpx
from pydantic import BaseModel, ConfigDict, Field

from ....engine.reading.choices import Choices
from ....engine.reading.limits import MAX_BYTES
from ...kit.network import WebAddress
from .base import Connection, HeaderValue
from .fetching import Fetcher, SourceError

MOST_SECONDS = 1800
_SHEET_PAGE = re.compile(r"/spreadsheets(?:/u/\d+)?/d/([\w-]+)(?:/(?:edit|view)?)?")
_WEB_PAGE = re.compile(rb"\s*<(!doctype html|html)", re.IGNORECASE)


class FileVersion(BaseModel):
    """Tells whether a file is the one that was imported last."""

    sha256: str | None = None
    etag: str | None = None


class FileAtUrl(Connection):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"kind": "url", "url": "https://example.com/reviews.csv"}]}
    )

    title = "File at a URL"

    kind: Literal["url"]
    url: WebAddress = Field(repr=False, description="It may hold a secret, so only its host is ever shown.")
    authorization: HeaderValue | None = Field(None, repr=False, description="That header, such as `Bearer TOKEN`.")
    columns: Choices | None = Field(None, description="How to read the file, as for an upload.")

    def target(self) -> str:
        return httpx.URL(self.url).host

    def default_name(self) -> str:
        return self.target()

    def download(self, fetcher: Fetcher, file: IO[bytes], known: FileVersion) -> FileVersion:
        """Write the file, unless the server says that it is still the known one."""
        headers = {"Authorization": self.authorization, "If-None-Match": known.etag}
        given = {name: value for name, value in headers.items() if value}
        answer = fetcher.download(file_address(self.url), given, file, MAX_BYTES, MOST_SECONDS)
        if answer.status_code == 304 and known.sha256:
            return known
        file.seek(0)
        if _WEB_PAGE.match(file.read(1024)):
            raise SourceError(
                "The address gives a web page, perhaps a sign-in page, and no file of reviews. "
                "Give the file's own address. A Google Sheet must be shared with anyone who has its link."
            )
        file.seek(0)
        digest = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
        etag = answer.headers.get("ETag", "")
        return FileVersion(sha256=digest, etag=etag if etag.isascii() and etag.isprintable() else None)


def file_address(given: str) -> httpx.URL:
    """The address of a Google Sheet's page becomes that of the same tab as CSV."""
    url = httpx.URL(given)
    if url.host != "docs.google.com" or not (sheet := _SHEET_PAGE.fullmatch(url.path)):
        return url
    tab = parse_qs(url.fragment).get("gid") or url.params.get_list("gid")
    query = {"format": "csv"} | ({"gid": tab[0]} if tab else {})
    return httpx.URL(f"https://docs.google.com/spreadsheets/d/{sheet[1]}/export", params=query)
