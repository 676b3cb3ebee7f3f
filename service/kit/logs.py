"""Structured logs on stderr. They hold ids and counts, never review text or keys."""

import logging
import sys
import traceback
from pathlib import Path

import structlog
from structlog.typing import EventDict, Processor

from .disk import is_full
from .settings import get_settings

PACKAGE = str(Path(__file__).parents[2])


def without_messages(_: object, __: str, event: EventDict) -> EventDict:
    """An exception's message can quote the data that caused it, so only its type and its frames are kept."""
    given = event.pop("exc_info", None)
    error = sys.exception() if given is True else given[1] if isinstance(given, tuple) else given
    if isinstance(error, BaseException):
        event["error"] = type(error).__name__
        if cause := error.__cause__:
            event["cause"] = type(cause).__name__
        if is_full(error):
            event["cause"] = "disk full"
        stack = traceback.extract_tb(error.__traceback__)
        frames = [
            one for one in stack[:-2] if one.filename.startswith(PACKAGE) and "/.venv/" not in one.filename
        ] + stack[-2:]
        event["trace"] = [f"{Path(*Path(one.filename).parts[-2:])}:{one.lineno} {one.name}" for one in frames]
    return event


def set_up_logging() -> None:
    settings = get_settings()
    shared: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        without_messages,
    ]
    text = settings.log_format == "text"
    renderer = structlog.dev.ConsoleRenderer(colors=False) if text else structlog.processors.JSONRenderer()
    formatting = structlog.stdlib.ProcessorFormatter
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(formatting(foreign_pre_chain=shared, processors=[formatting.remove_processors_meta, renderer]))
    # Other libraries log only warnings and errors, since at lower levels they quote addresses and queries.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("whystars").setLevel(settings.log_level.upper())
    structlog.configure(
        processors=[structlog.stdlib.filter_by_level, *shared, formatting.wrap_for_formatter],
        logger_factory=lambda *_: logging.getLogger("whystars"),
    )
