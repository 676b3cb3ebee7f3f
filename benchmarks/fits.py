"""Whole fits through the command line and the service."""

import json
import os
import subprocess
import sys
import time
from typing import NamedTuple

import tomotopy
from peers import first_reviews, sampler, tomotopy_model

import whystars
from support import servers
from support.programs import WHYSTARS, Embedded
from whystars.cli.progress import COMPILING

PEER_SWEEPS = 30


class Fitted(NamedTuple):
    seconds: float
    gigabytes: float
    summary: dict

    @property
    def trusted(self):
        return self.summary["verdict"]["level"] == "trusted"

    def __str__(self):
        return f"{self.seconds:.0f} s, {self.gigabytes:.1f} GB, {self.summary['verdict']['level']}"


def command(*arguments, **environment):
    """Seconds, peak gigabytes and messages of one command.

    A process inherits its parent's peak, so a small one stands between this one and the command.
    """
    watcher = (
        "import resource, subprocess, sys, time; began = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9)"
    )
    line = [sys.executable, "-c", watcher, WHYSTARS, *map(str, arguments)]
    done = subprocess.run(line, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return *map(float, done.stdout.split()), done.stderr


def fitted(file, folder, *options):
    seconds, memory, _ = command("fit", file, "--out", folder / "out", *options)
    return Fitted(seconds, memory, json.loads((folder / "out/summary.json").read_text()))


def compile_seconds(folder):
    """The first fit with an empty cache, less the second. Only the first may say that it compiles."""
    whystars.demo_reviews(500).write_csv(folder / "small.csv")
    short = "fit", folder / "small.csv", "--out", folder / "out", "--sweeps", 10
    (cold, _, told), (warm, _, again) = (command(*short, NUMBA_CACHE_DIR=str(folder / "cache")) for _ in range(2))
    if COMPILING not in told or COMPILING in again:
        sys.exit(f"The first fit must compile and say so, and the second must not:\n{told}\n{again}")
    return cold - warm


def thread_gain(file, folder):
    one, two = (fitted(file, folder, "--sweeps", 300, "--threads", n).summary["sampling_seconds"] for n in (1, 2))
    return one / two


def service_seconds(file, folder):
    """Until `whystars up` is ready, and then from the upload to the fit's first page."""
    began = time.perf_counter()
    with Embedded(folder, threads=os.cpu_count()) as server:
        ready = time.perf_counter() - began
        time.sleep(8)  # Workers load their libraries in the background.
        began = time.perf_counter()
        fit = servers.fit(server, servers.upload(server, file.read_bytes(), file.name), chains=4, sweeps=None)
        server.client("viewer", prefix="").get(f"/fits/{fit}").raise_for_status()
        return ready, time.perf_counter() - began


def tomotopy_seconds(name):
    """For 1,000 sweeps of 10 topics on two cores, extrapolated from the faster of its two ways to share the work."""
    peer = tomotopy_model(sampler(first_reviews(name), 10, model="sentence-lda"), supervised=True)
    peer.train(PEER_SWEEPS, workers=2)
    seconds = []
    for scheme in (tomotopy.ParallelScheme.PARTITION, tomotopy.ParallelScheme.COPY_MERGE):
        began = time.perf_counter()
        peer.train(PEER_SWEEPS, workers=2, parallel=scheme)
        seconds.append(time.perf_counter() - began)
    return min(seconds) * 1000 / PEER_SWEEPS
