"""A fit's progress on stderr: a bar on a terminal, and a line per stage elsewhere."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    console = Console(stderr=True, markup=False, highlight=False)
    columns = BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), TextColumn("{task.description}")
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Starting", total=1)

        def report(done: float, stage: str) -> None:
            if not console.is_terminal and stage != bar.tasks[task].description:
                console.print(f"{done:4.0%} {stage}", soft_wrap=True)
            bar.update(task, completed=done, description=stage)

        yield report
