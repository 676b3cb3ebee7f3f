"""Serves the app with uvicorn."""

import errno
import gc
import socket
import sys
import threading
from collections.abc import Callable
from pathlib import Path

import structlog
import uvicorn

from ..engine.core.errors import InputError
from ..service.jobs import lookout
from ..service.kit.settings import get_settings

ROUTES = Path("/proc/net/route")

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
        forwarded_allow_ips=trusted_proxies(),
        timeout_graceful_shutdown=3,
    )
    log.info("api ready", port=listener.getsockname()[1])
    _tune_interpreter()
    on_ready()
    threading.Thread(target=lookout.keep_looking, daemon=True).start()
    uvicorn.Server(config).run([listener])


def trusted_proxies() -> list[str]:
    """`gateway` stands for the default gateway. Under Docker, a proxy on the host seems to come from there."""
    names = get_settings().trusted_proxies.replace(",", " ").split()
    return [address for name in names for address in (_gateways() if name == "gateway" else [name])]


def _gateways() -> list[str]:
    """Linux lists each route as its interface, destination, gateway and more, with addresses in hexadecimal."""
    routes = [line.split() for line in ROUTES.read_text().splitlines()] if ROUTES.exists() else []
    return [socket.inet_ntoa(int(route[2], 16).to_bytes(4, sys.byteorder)) for route in routes if route[1] == "0" * 8]


def _tune_interpreter() -> None:
    """Tune the interpreter for serving, once the app is built."""
    # A report releases the GIL hundreds of times. By default it would wait up to 5 ms each time to get it back.
    sys.setswitchinterval(0.001)
    threading.Thread(target=_warm_up, daemon=True).start()


def _warm_up() -> None:
    import polars as pl

    from ..engine.stats.pooling import codes
    from ..frontend.assets import compressed

    codes(pl.Series([""]))  # numba sets itself up at the first call of any kernel, which no reader should wait for.
    compressed("plotly.min.js")  # Nor should the first chart wait for this.
    gc.freeze()  # These objects are permanent, and each garbage collection of them would pause all requests.
