"""Reads reviews from a file's contents."""

import io

from whystars.engine.reading.reader import read_reviews


def read(content, **options):
    return read_reviews(io.BytesIO(content.encode() if isinstance(content, str) else content), **options)
