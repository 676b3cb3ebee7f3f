"""An API process under a 1 GB cap, and clients that ask too much of it."""

import contextlib
import json
import re
import socket
import sys
from pathlib import Path

import httpx
import pyarrow.parquet

from support.programs import Program, clean_environment, configured, free_port
from support.scenes import demo_csv
from support.servers import fit, in_process, upload
from whystars.service.kit import schema
from whystars.service.kit.settings import get_settings

CAP = "import resource; resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))"
CAPPED = f"{CAP}; from whystars.cli.app import main; main()"
"""The whystars command, as a script for `python -c`."""


@contextlib.contextmanager
def shared_fit(folder):
    """The service in this process, with a small `fit` and a `link` to its report."""
    with configured(data_dir=folder):
        schema.migrate()
    with in_process(folder) as service:
        service.fit = fit(service, upload(service, demo_csv(150)), topics=3, sweeps=20, encoder="none")
        service.link = "/shared/" + service.api.post(f"/fits/{service.fit}/shares").json()["url"].rpartition("/")[2]
        yield service


class CappedApi(contextlib.AbstractContextManager):
    """It serves the data folder that this process is using."""

    def __init__(self, folder):
        self.port = free_port()
        command = [sys.executable, "-c", CAPPED, "api", "--port", str(self.port)]
        environment = clean_environment(data_dir=get_settings().data_dir)
        self.program = Program(command, folder / "api.log", env=environment)

    def __enter__(self):
        self.program.expect("api ready")
        return self

    def client(self, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return httpx.Client(base_url=f"http://127.0.0.1:{self.port}", headers=headers, timeout=120, trust_env=False)

    def peak_memory(self):
        status = Path(f"/proc/{self.program.process.pid}/status").read_text()
        return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status)[1])

    def __exit__(self, *_):
        self.program.kill()


def too_much():
    """Bodies for `score`, each with the status that refuses it."""
    unknown_fields = json.dumps({f"{at:x}": 0 for at in range(98)}).encode()
    return {
        "8 MB of `{}`": (b"[" + b"{}," * 2_800_000 + b"{}]", 413),
        "The same within one review": (b'[{"extra": {"a": [' + b"{}," * 2_800_000 + b"{}]}}]", 413),
        "10,000 reviews of 98 unknown fields": (b"[" + b",".join([unknown_fields] * 10_000) + b"]", 422),
        "10,000 reviews of 200 values": (b"[" + b",".join([b"[" + b"0," * 199 + b"0]"] * 10_000) + b"]", 413),
        "33 MB of text": (b'[{"text": "' + b"a" * 33 * 2**20 + b'"}]', 413),
    }


def dictionary_parquet(path, wrap=lambda texts: texts):
    """With no Arrow schema in the file, nothing says that the text is repeated."""
    text = wrap(pyarrow.DictionaryArray.from_arrays([0] * 40_000, ["a" * 45_000]))
    pyarrow.parquet.write_table(pyarrow.table({"text": text}), path, compression="zstd", store_schema=False)


@contextlib.contextmanager
def slow_readers(port, path, count):
    """Clients that read only the status of their answers, which this gives."""
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(socket.socket()) for _ in range(count)]
        for client in clients:
            # As on a slow line. Over loopback the system would otherwise take megabytes off the server's hands.
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)
            client.settimeout(120)
            client.connect(("127.0.0.1", port))
            client.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        yield [int(client.recv(12).split()[1]) for client in clients]
