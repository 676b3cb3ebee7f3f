"""HTTP requests that reach only public addresses, and the networks in WHYSTARS_SOURCE_NETWORKS.

A name is resolved once, here, and the connection goes to the very address that was checked. Every request goes through
the one transport, so it does not matter whether its address came from a user, a redirect or a key file.
"""

import email.utils
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Annotated, Any

import httpx
from pydantic import AfterValidator, Field

from ...engine.core.errors import InputError
from ..tables.base import now
from .settings import get_settings

TIMEOUT_SECONDS = 30.0
"""For connecting, and for each silence after that."""
HEADERS_SECONDS = 90.0
"""From the start of connecting to the end of the answer's headers, however steadily they trickle in."""
LONGEST_PAUSE_SECONDS = 3600

_CARRY_IPV4 = [ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96")]
"""IPv4-mapped and NAT64 addresses, which lead to the IPv4 address in their last four bytes."""
_GLOBAL_UNICAST = ip_network("2000::/3")
_NOT_PUBLIC = [ip_network(one) for one in ("192.0.0.0/24", "168.63.129.16/32", "2001::/23", "2002::/16")]
"""What `is_global` can let through: protocol assignments, Azure's host agent, and the Teredo and 6to4 tunnels."""


class ForbiddenAddressError(InputError):
    """The host has no address that may be reached."""


def _check_url(url: str) -> str:
    """The message leaves out the address, which can hold a secret."""
    try:
        parsed = httpx.URL(url.strip())
        parsed.raw_host.decode().encode("idna")
        if parsed.scheme in ("http", "https") and parsed.host and 0 < (parsed.port or 1) < 2**16:
            return url.strip()
    except (httpx.InvalidURL, ValueError):
        pass
    raise ValueError("give a whole address that starts with https:// or http://")


WebAddress = Annotated[str, Field(max_length=4000), AfterValidator(_check_url)]


def is_allowed(address: IPv4Address | IPv6Address) -> bool:
    if any(address in network for network in _CARRY_IPV4):
        address = IPv4Address(address.packed[-4:])
    if any(address in network for network in get_settings().source_networks):
        return True
    is_unicast = address in _GLOBAL_UNICAST if address.version == 6 else not address.is_multicast
    return is_unicast and address.is_global and not any(address in network for network in _NOT_PUBLIC)


def allowed_addresses(host: str) -> list[str]:
    """Those of the host's addresses that may be reached, in the resolver's order."""
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise httpx.ConnectError("The host name was not found.") from error
    addresses = dict.fromkeys(str(entry[4][0]) for entry in found)
    if allowed := [address for address in addresses if is_allowed(ip_address(address))]:
        return allowed
    raise ForbiddenAddressError(
        f"{host[:100]} is a private, loopback or link-local address. "
        "To allow it, add its network to WHYSTARS_SOURCE_NETWORKS."
    )


class _GuardedTransport(httpx.BaseTransport):
    def __init__(self) -> None:
        # Names can share an address, and a connection whose certificate was checked for one must not serve another.
        self._by_host: dict[tuple[str, str], httpx.HTTPTransport] = {}
        self._sockets: list[socket.socket] = []

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        host = request.url.raw_host.decode()
        *others, last = allowed_addresses(host)
        for address in others:
            try:
                return self._send(request, host, address)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                continue
        return self._send(request, host, last)

    def _send(self, request: httpx.Request, host: str, address: str) -> httpx.Response:
        """The Host header and the name on the certificate are still the host's."""
        if (site := (request.url.scheme, host)) not in self._by_host:
            # Loading the trusted certificates is slow, and plain HTTP has none to check.
            self._by_host[site] = httpx.HTTPTransport(verify=request.url.scheme != "http")
        pinned = httpx.Request(
            request.method,
            request.url.copy_with(host=address),
            headers=request.headers,
            stream=request.stream,
            extensions={**request.extensions, "sni_hostname": host, "trace": self._note_socket},
        )
        with self._deadline():
            return self._by_host[site].handle_request(pinned)

    def _note_socket(self, event: str, details: dict[str, Any]) -> None:
        if event in ("connection.connect_tcp.complete", "connection.start_tls.complete"):
            self._sockets.append(details["return_value"].get_extra_info("socket"))

    @contextmanager
    def _deadline(self) -> Iterator[None]:
        """httpx's own timeouts start again at each byte, so a timer ends the wait by shutting the connections."""
        overdue = threading.Event()

        def cut_off() -> None:
            overdue.set()
            for one in self._sockets:
                with suppress(OSError):
                    socket.socket.shutdown(one, socket.SHUT_RDWR)  # A TLS socket's own method is unsafe during a read.

        timer = threading.Timer(HEADERS_SECONDS, cut_off)
        timer.start()
        try:
            yield
        except httpx.TransportError as error:
            if overdue.is_set():
                raise httpx.ReadTimeout("The answer's headers took too long.") from error
            raise
        finally:
            timer.cancel()

    def close(self) -> None:
        for transport in self._by_host.values():
            transport.close()


def guarded_client() -> httpx.Client:
    """It follows no redirect. It ignores proxy variables, since a proxy would connect to addresses unchecked."""
    return httpx.Client(
        transport=_GuardedTransport(), trust_env=False, timeout=TIMEOUT_SECONDS, headers={"User-Agent": "whystars"}
    )


def asked_pause(answer: httpx.Response, longest: float = LONGEST_PAUSE_SECONDS) -> float | None:
    """The seconds that a Retry-After header asks for, as a number or as a date."""
    given = answer.headers.get("Retry-After", "").strip()
    try:
        seconds = (
            int(given) if given.isdecimal() else (email.utils.parsedate_to_datetime(given) - now()).total_seconds()
        )
    except (ValueError, TypeError):
        return None
    return min(max(seconds, 1), longest)
