"""The static files, with Plotly's script among them. Their address holds a digest, so browsers keep them for good."""

import gzip
import hashlib
from functools import cache
from importlib.util import find_spec
from pathlib import Path

MEDIA_TYPES = {
    ".css": "text/css",
    ".js": "text/javascript",
    ".json": "application/json",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
    ".woff2": "font/woff2",
}


@cache
def assets() -> dict[str, bytes]:
    plotly = find_spec("plotly")  # Plotly is located and not imported, since importing takes a second.
    assert plotly is not None
    assert plotly.origin is not None
    paths = [
        *sorted((Path(__file__).parent / "static").iterdir()),
        Path(plotly.origin).parent / "package_data" / "plotly.min.js",
    ]
    return {path.name: path.read_bytes() for path in paths if path.suffix in MEDIA_TYPES}


@cache
def compressed(name: str) -> bytes:
    """Made once, so it can be tighter than what the server does to each answer as it goes out."""
    return gzip.compress(assets()[name], compresslevel=6, mtime=0)


@cache
def static_folder() -> str:
    return f"/static/{hashlib.sha256(b''.join(assets().values())).hexdigest()[:12]}/"
