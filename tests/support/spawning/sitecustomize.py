"""With this folder first on PYTHONPATH, billiard spawns its processes, as it does on macOS."""

import runpy
import sys
from importlib.machinery import PathFinder
from pathlib import Path

import billiard.context

billiard.context._default_context._default_context = billiard.get_context("spawn")

if hidden := PathFinder.find_spec("sitecustomize", [one for one in sys.path if Path(one) != Path(__file__).parent]):
    runpy.run_path(hidden.origin)
