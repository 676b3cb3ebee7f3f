"""A fit's progress on stderr: a bar on a terminal, and a line per stage elsewhere."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

COMPILING = "Compiling for this machine. This takes about half a minute, and happens only once."


class _FirstCompile(event.Listener):  # type: ignore[misc]
    def __init__(self, tell: Callable[[], None]) -> None:
        self._tell, self._told = tell, False

    def on_start(self, started: Any) -> None:
        # numba also compiles small helpers of its own when it loads cached code.
        if not self._told and ".engine.kernels." in started.data["dispatcher"].py_func.__module__:
            self._told = True
            self._tell()

    def on_end(self, _: Any) -> None:
        pass


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    console = Console(stderr=True, markup=False, highlight=False)
    columns = BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), TextColumn("{task.description}")
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Starting", total=1, visible=False)

        def report(done: float, stage: str) -> None:
            # A download is announced on a terminal too, where the bar would cut off its size and then vanish.
            if stage != bar.tasks[task].description and (not console.is_terminal or stage.startswith("Downloading")):
                console.print(stage if console.is_terminal else f"{done:4.0%} {stage}", soft_wrap=True)
            bar.update(task, completed=done, description=stage, visible=True)

        with event.install_listener("numba:compile", _FirstCompile(lambda: console.print(COMPILING, soft_wrap=True))):
            yield report
