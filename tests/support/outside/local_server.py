"""An HTTP server on loopback that answers as a test tells it, and the keys and certificates for one with TLS."""

import contextlib
import functools
import json
import ssl
import threading
from dataclasses import dataclass
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from whystars.service.tables.base import now

LOOPBACK = "127.0.0.1/32"
HANG, TRICKLE = "hang", "trickle"


@functools.cache
def private_key(kind):
    return rsa.generate_private_key(65537, 2048) if kind == "rsa" else ec.generate_private_key(ec.SECP256R1())


def pem(kind):
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return private_key(kind).private_bytes(*form).decode()


def certificate_for(host, folder):
    """A server's TLS context with a self-signed certificate, and the file that a client must trust."""
    key, name, file = private_key("ec"), x509.Name.from_rfc4514_string(f"CN={host}"), folder / "server.pem"
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now() - timedelta(1), now() + timedelta(1))
    signed = draft.add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), False).sign(key, hashes.SHA256())
    file.write_bytes(signed.public_bytes(serialization.Encoding.PEM) + pem("ec").encode())
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(file)
    return tls, file


@dataclass
class Request:
    path: str
    query: dict
    headers: dict
    body: bytes


class LocalServer:
    """`answer` gives a body, or a status, headers and a body. `faults` are given first: None lets a request through."""

    def __init__(self, answer=None, tls=None):
        self.requests, self.faults, self.released = [], [], threading.Event()
        self.answer = answer or self.answer
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("content-length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                outer.requests.append(request := Request(url.path, dict(parse_qsl(url.query)), headers, body))
                reply = (outer.faults and outer.faults.pop(0)) or outer.answer(request)
                if reply == HANG:
                    outer.released.wait()
                    return
                if reply == TRICKLE:
                    self.trickle()
                    return
                status, headers, body = reply if isinstance(reply, tuple) else (200, {}, reply)
                body = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                for name, value in ({"Content-Length": len(body)} | headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            def trickle(self):
                with contextlib.suppress(OSError):
                    self.wfile.write(b"HTTP/1.1 204 No Content\r\nslow: ")
                    for _ in range(1000):
                        self.wfile.write(b"x")
                        outer.released.wait(0.02)
                    self.wfile.write(b"\r\n\r\n")

            def do_POST(self):
                self.do_GET()

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.port = self.server.server_port
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.01]).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self.server.shutdown()
        self.server.server_close()
