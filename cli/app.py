"""The whystars command: gathers the commands, and turns a user's mistake into one message."""

import atexit
import gc
import importlib
import os
import pkgutil
import sys

import typer

from ..engine.errors import InputError, WhystarsError
from . import commands

app = typer.Typer(
    help="Find out why reviews get the stars they do.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)


def main() -> None:
    # The matrices are small and the threads are our own. BLAS's would only spin, and take a core from a fit or a page.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many lasting objects. Searching them for garbage, again and again and at exit, is slow.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="whystars")
    except WhystarsError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
