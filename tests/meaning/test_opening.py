import hashlib
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub.constants as hub_settings
import numpy as np
import pytest

from support.encoders import write_tiny_encoder
from whystars.engine.meaning import encoder as encoder_module
from whystars.engine.meaning.encoder import open_encoder
from whystars.engine.meaning.source import DEFAULT_ENCODER, PINNED_REVISIONS, EncoderUnavailableError


@pytest.fixture
def hub_at(tmp_path, monkeypatch):
    def point(port):
        template = f"http://127.0.0.1:{port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        monkeypatch.setattr(hub_settings, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(hub_settings, "HF_HUB_CACHE", str(tmp_path / "hub"))

    return point


@pytest.fixture
def requests(folder, hub_at):
    """The paths asked of a hub that serves the tiny encoder under every name."""
    paths = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            paths.append(self.path)
            file = folder / self.path.split("/", 5)[5]
            body = file.read_bytes() if file.exists() else b""
            self.send_response(200 if body else 404)
            self.send_header("X-Repo-Commit", PINNED_REVISIONS[DEFAULT_ENCODER])
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            if not body:
                self.send_header("X-Error-Code", "EntryNotFound")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        hub_at(server.server_port)
        yield paths
        server.shutdown()


def reopened(name, progress=None):
    encoder_module._opened.clear()
    return open_encoder(name, progress)


def test_the_default_is_fetched_once_at_its_revision(requests, folder):
    stages = []
    encoder = open_encoder(progress=lambda done, stage: stages.append((done, stage)))
    assert (1, f"Downloading the encoder {DEFAULT_ENCODER} (0 MB, only once)") in stages
    assert {path.split("/")[4] for path in requests} == {PINNED_REVISIONS[DEFAULT_ENCODER]}
    assert open_encoder() is encoder
    requests.clear()
    assert reopened(DEFAULT_ENCODER).identity == encoder.identity == open_encoder(folder).identity
    assert not requests


def test_a_job_can_stop_a_download_and_try_again(requests):
    def stop(done, stage):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        open_encoder("someone/model", stop)
    assert open_encoder("someone/model").dimensions == 32


def test_a_model_of_another_kind_is_refused_before_its_weights_are_fetched(requests, folder, tmp_path):
    write_tiny_encoder(folder, model_type="t5")
    with pytest.raises(EncoderUnavailableError, match="its type is t5"):
        open_encoder("someone/model")
    assert not list((tmp_path / "hub").rglob("model.safetensors"))


def test_no_network_is_reported_at_once(cache, hub_at):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        hub_at(not_listening.getsockname()[1])
        began = time.monotonic()
        with pytest.raises(EncoderUnavailableError, match="could not be downloaded"):
            open_encoder()
    assert time.monotonic() - began < 5


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (shutil.rmtree, "is not a folder"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "has no tokenizer.json"),
        (lambda folder: (folder / "tokenizer.json").write_text("{}"), "cannot be used"),
        (lambda folder: (folder / "model.safetensors").write_text("version git-lfs"), "cannot be used"),
        (lambda folder: (folder / "modules.json").write_text('[{"type": "models.Dense"}]'), "not the mean"),
        (lambda folder: write_tiny_encoder(folder, num_hidden_layers=3), "encoder.layer.2"),
        (lambda folder: write_tiny_encoder(folder, num_attention_heads=4), "multiples of 16"),
    ],
)
def test_a_bad_folder_is_refused_and_works_once_mended(folder, spoil, message):
    spoil(folder)
    with pytest.raises(EncoderUnavailableError, match=message):
        open_encoder(folder)
    shutil.rmtree(folder, ignore_errors=True)
    assert open_encoder(write_tiny_encoder(folder)).dimensions == 32


def test_new_weights_in_a_folder_are_a_new_encoder(folder, tiny):
    assert open_encoder(write_tiny_encoder(folder, seed=1)).identity != tiny.identity


def test_a_damaged_cache_is_built_again(folder, tiny, cache):
    expected = tiny.encode(["the room"])
    next(cache.glob("*/network.npz")).write_bytes(b"")
    assert np.array_equal(reopened(folder).encode(["the room"]), expected)


def test_one_opener_takes_over_from_a_killed_process_while_the_others_wait(folder, tiny, cache):
    converted = next(cache.glob("*/about.json")).parent
    converted.rename(converted.with_suffix(".partial"))
    hold = "import filelock, sys; lock = filelock.FileLock(sys.argv[1]); lock.acquire(); print(flush=True); input()"
    command, stages = [sys.executable, "-c", hold, converted.with_suffix(".lock")], []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()

        def progress(done, stage):
            stages.append(stage.split()[0])
            holder.kill()

        encoder_module._opened.clear()
        with ThreadPoolExecutor(3) as pool:
            identities = {encoder.identity for encoder in pool.map(open_encoder, [folder] * 3, [progress] * 3)}
    assert identities == {tiny.identity}
    assert (stages[0], stages.count("Preparing")) == ("Waiting", 1)
    assert not list(cache.glob("*.partial"))


def test_telemetry_is_off_before_the_libraries_load():
    code = "import os, sys, whystars.engine.meaning; print(os.environ[sys.argv[1]], 'onnxruntime' in sys.modules)"
    command, asked_for = [sys.executable, "-c", code, "ORT_DISABLE_TELEMETRY"], {"ORT_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output(command, text=True, env=os.environ | asked_for).split() == ["1", "False"]
