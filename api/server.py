"""Serves the app with uvicorn."""

import errno
import gc
import socket
import sys
import threading
from collections.abc import Callable

import structlog
import uvicorn

from ..engine.core.errors import InputError
from ..service.kit.settings import get_settings

log = structlog.get_logger()


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"Port {port} is in use. Stop what is using it, or choose another with --port.") from error
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}. Check --host and --port.") from error
    # asyncio sets this only on sockets that it made itself. Without it each small answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(listener: socket.socket, on_ready: Callable[[], None] = lambda: None) -> None:
    """Returns after SIGINT or SIGTERM, which uvicorn then raises again."""
    from .app import create_app

    config = uvicorn.Config(
        create_app(),
        log_config=None,
        access_log=False,
        server_header=False,
        forwarded_allow_ips=get_settings().trusted_proxies,
        timeout_graceful_shutdown=3,
    )
    log.info("api ready", port=listener.getsockname()[1])
    _tune_interpreter()
    on_ready()
    uvicorn.Server(config).run([listener])


def _tune_interpreter() -> None:
    """Tune the interpreter for serving, once the app is built."""
    # A report releases the GIL hundreds of times. By default it would wait up to 5 ms each time to get it back.
    sys.setswitchinterval(0.001)
    threading.Thread(target=_warm_up, daemon=True).start()


def _warm_up() -> None:
    import polars as pl

    from ..engine.stats.pooling import codes

    codes(pl.Series([""]))  # numba sets itself up at the first call of any kernel, which no reader should wait for.
    gc.freeze()  # These objects are permanent, and each garbage collection of them would pause all requests.
