"""The examples in docs/, to run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def examples(page, language, containing=""):
    blocks = re.findall(rf"(?ms)^```{language}\n(.*?)^```", (DOCS / page).read_text())
    chosen = [block for block in blocks if containing in block]
    assert chosen
    return "\n".join(chosen)


def run_shell(script, folder, environment):
    """What it printed. Any command that fails, fails the test."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
    environment = environment | {"PATH": path, "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
    command = ["bash", "-eo", "pipefail", "-c", script]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
