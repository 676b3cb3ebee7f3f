"""Commands that run the service."""

import contextlib
import enum
import os
import platform
from typing import Annotated

import typer

from ...engine.core.errors import InputError
from ..platforms import NO_WINDOWS

app = typer.Typer()

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]


class Queue(enum.StrEnum):
    imports = enum.auto()
    fits = enum.auto()


def refuse_windows() -> None:
    if platform.system() == "Windows":
        raise InputError(NO_WINDOWS)


def start_part() -> None:
    from ...service.kit.logs import set_up_logging
    from ...service.kit.schema import check_schema

    refuse_windows()
    set_up_logging()
    check_schema()


@app.command()
def up(
    port: Port = 8000,
    demo: Annotated[bool, typer.Option("--demo", help="Add a fitted dataset of synthetic reviews.")] = False,
    host: Host = "127.0.0.1",
) -> None:
    """Run the API, the dashboard, the workers and the scheduler, with data in WHYSTARS_DATA_DIR."""
    refuse_windows()
    os.environ.setdefault("WHYSTARS_LOG_LEVEL", "warning")
    os.environ.setdefault("WHYSTARS_LOG_FORMAT", "text")
    from ..parts import run_everything

    run_everything(host, port, demo)


@app.command()
def api(port: Port = 8000, host: Host = "127.0.0.1") -> None:
    """Run only the API and the dashboard."""
    from ...api.server import listen, serve

    start_part()
    with contextlib.suppress(KeyboardInterrupt):
        serve(listen(host, port))


@app.command()
def worker(
    queue: Annotated[
        list[Queue] | None, typer.Option(help="Take jobs of this queue only. By default, of both.")
    ] = None,
) -> None:
    """Run only workers: one slot for each queue."""
    from ..parts import run_workers

    start_part()
    run_workers([one.value for one in dict.fromkeys(queue or Queue)])


@app.command()
def scheduler() -> None:
    """Run only the scheduler, which starts scheduled fits and recovers lost jobs."""
    from ...worker.scheduler import run_scheduler

    start_part()
    run_scheduler()


@app.command()
def health(duty: Annotated[str, typer.Argument(help="imports, fits or scheduler.")]) -> None:
    """Exit with 0 if such a worker or a scheduler is alive on this host."""
    from ...service.jobs import processes
    from ...service.kit.database import transaction
    from ...service.kit.errors import UnavailableError

    start_part()
    with transaction() as session:
        if not processes.alive(session, duty, here=True):
            raise UnavailableError(f"No process for {duty} has reported from this host lately. Start one.")
