"""How soon a process under a 1 GB cap refuses a caller who asks too much, and what the most that it allows costs it."""

import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import psutil
import structlog
from common import print_table

from support.outside.crowds import CAP, CappedApi, dictionary_parquet, shared_fit, slow_readers, too_much
from whystars.api.bodies import VIEWER_BYTES
from whystars.api.turns import KEY_TURNS
from whystars.service.datasets.reviews import MAX_BATCH

SENTENCE = "The staff were kind but the room was noisy. "
READ_FILE = f"""
{CAP}
import re, sys, time
from pathlib import Path
from whystars.engine.core.errors import LimitError
from whystars.engine.reading import read_reviews
began, cpu = time.perf_counter(), time.process_time()
try:
    read_reviews(Path(sys.argv[1]))
except LimitError:
    peak = re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]
    print(time.perf_counter() - began, time.process_time() - cpu, 1024 * int(peak))
"""


def full_list(text):
    return json.dumps([{"text": text}] * MAX_BATCH).encode()


def measure_api(service, api):
    process, file = psutil.Process(api.program.process.pid), f"{service.link}/report.html"
    with api.client(service.key("viewer")) as viewer, api.client() as monitor, ThreadPoolExecutor(KEY_TURNS) as pool:

        def row(name, *asks):
            began, cpu, longest_probe = time.perf_counter(), sum(process.cpu_times()[:2]), 0
            asked = [pool.submit(ask) for ask in asks]
            while True:
                longest_probe = max(longest_probe, monitor.get("/healthz").elapsed.total_seconds())
                if not wait(asked, 0.05).not_done:
                    break
            seconds = time.perf_counter() - began, sum(process.cpu_times()[:2]) - cpu, longest_probe
            answers = ", ".join({str(one.result()) for one in asked})
            return [name, answers, *(f"{one:.2f}" for one in seconds), f"{api.peak_memory() / 1e6:.0f}"]

        def score(body):
            path, headers = f"/api/v1/fits/{service.fit}/score", {"Content-Type": "application/json"}
            return lambda: viewer.post(path, content=body, headers=headers).status_code

        def read_slowly():
            with slow_readers(api.port, file, 60) as statuses:
                return f"429 for {statuses.count(429)}"

        viewer.get(file).raise_for_status()
        score(b'[{"text": "The first request loads the model."}]')()
        yield row("One review, for comparison", score(b'[{"text": "Kind staff."}]'))
        for name, (body, _) in too_much().items():
            yield row(name, score(body))
        yield row("60 slow readers of a shared report's file", read_slowly)
        yield row(f"Allowed: {KEY_TURNS} lists of 10,000 reviews at once", *[score(full_list(SENTENCE))] * KEY_TURNS)
        longest = SENTENCE * (VIEWER_BYTES // MAX_BATCH // len(SENTENCE) - 1)
        yield row("Allowed: 10,000 reviews in just under 32 MB", score(full_list(longest)))


def measure_file(path):
    dictionary_parquet(path)
    printed = subprocess.run([sys.executable, "-c", READ_FILE, path], check=True, capture_output=True).stdout
    seconds, cpu, peak = map(float, printed.split())
    name = f"A Parquet file of {path.stat().st_size / 1000:.1f} kB with 1.8 GB of text"
    return [name, "Refused", f"{seconds:.2f}", f"{cpu:.2f}", "", f"{peak / 1e6:.0f}"]


def measure(folder):
    yield measure_file(folder / "reviews.parquet")
    with shared_fit(folder) as service, CappedApi(folder) as api:
        yield from measure_api(service, api)


if __name__ == "__main__":
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("warning"))
    with tempfile.TemporaryDirectory() as folder:
        header = ["Request", "Answer", "Seconds", "CPU seconds", "Slowest `/healthz`, s", "Peak memory so far, MB"]
        print_table(header, measure(Path(folder)))
