"""The whystars command: gathers the commands, and turns a user's mistake into one message."""

import atexit
import gc
import io
import os
import sys

import typer

from ..engine.core.errors import InputError, WhystarsError
from ..service.kit.modules import modules_of
from . import commands

BRIEF_COMMANDS = {"states", "outside", "changes", "subratings"}
"""These print one report and end, so they need no garbage collection at all."""

app = typer.Typer(
    help="Find out why reviews get the stars they do.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in modules_of(commands):
    app.add_typer(module.app)


def main() -> None:
    # The matrices are small and the threads are our own. BLAS's would only spin, and take a core from a fit or a page.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many lasting objects. Searching them for garbage, again and again and at exit, is slow.
    gc.set_threshold(0 if BRIEF_COMMANDS.intersection(sys.argv[1:2]) else 20_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Reports hold users' text, which an ASCII locale cannot print.
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    try:
        app(prog_name="whystars")
    except WhystarsError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
