"""Limits on how long a request can spend on the encoder. Only a request that brings texts to score needs it."""

import threading
from concurrent.futures import Future

import polars as pl

from ...engine.core.errors import EncoderUnavailableError, LimitError
from ...engine.meaning.reader import Reader
from ...engine.result.scorer import Scorer

MOST_TEXT_BYTES = 1_000_000
"""The encoder's time goes with the number of tokens, which bytes follow more evenly across scripts than characters."""
PATIENCE_SECONDS = 10

_opening: dict[tuple[str, str], Future[None]] = {}
_lock = threading.Lock()


def prepare_to_read(scorer: Scorer, texts: pl.Series) -> None:
    """Refuse texts that would take too long, and open the encoder. A download goes on after the request gives up."""
    if scorer.meaning is None:
        return
    if (size := texts.unique().str.len_bytes().cast(pl.Int64).sum()) > MOST_TEXT_BYTES:
        raise LimitError(
            f"A fit that reads for meaning takes {MOST_TEXT_BYTES:,} bytes of text in a request, and this one has "
            f"{size:,}. Send several."
        )
    try:
        _start_opening(scorer.meaning.reader).result(PATIENCE_SECONDS)
    except TimeoutError:
        raise EncoderUnavailableError(
            "This fit reads for meaning, and the server is still fetching its encoder. Try again in a minute."
        ) from None
    except EncoderUnavailableError as error:
        raise EncoderUnavailableError(f"This fit needs its encoder to read new text. {error}") from error


def _start_opening(reader: Reader) -> Future[None]:
    """Requests share an attempt that is under way. An executor's thread would keep the server from stopping."""

    def open_into(outcome: Future[None]) -> None:
        try:
            reader.open()
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error)

    key = reader.encoder_name, reader.encoder_identity
    with _lock:
        if key not in _opening or _opening[key].done():
            _opening[key] = Future()
            threading.Thread(target=open_into, args=[_opening[key]], daemon=True).start()
        return _opening[key]
