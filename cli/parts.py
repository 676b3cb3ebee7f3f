"""Several parts of the service under one parent: `whystars up`, and a `whystars worker` with both queues."""

from collections.abc import Sequence

from ..api.server import listen, serve
from ..service.access import sessions
from ..service.jobs import processes
from ..service.jobs.broker import QUEUES
from ..service.kit.database import transaction
from ..service.kit.logs import set_up_logging
from ..service.kit.schema import migrate
from ..service.kit.settings import PORT_FILE, get_settings
from .children import until_stopped


def run_workers(queues: Sequence[str]) -> None:
    """Each queue has a worker of its own, so that a long fit never holds up an import."""
    if len(queues) == 1:
        from ..worker.app import run_worker
        from ..worker.slot import Slot

        run_worker(Slot(queues[0]))
    else:
        with until_stopped(queues) as children:
            children.start()
            children.stopped.wait()


def run_everything(host: str, port: int, demo: bool) -> None:
    from .encoders import fetch_for_server

    set_up_logging()
    listener = listen(host, port)
    migrate()
    processes.hasten_recovery()
    host, port = listener.getsockname()[:2]
    (get_settings().folder() / PORT_FILE).write_text(str(port))

    def announce() -> None:
        with transaction() as session:
            link = sessions.create_link(session, port, host=host)
        print(f"whystars is ready. Sign in with this link, which works once:\n\n    {link}\n", flush=True)
        print("`whystars login` prints another. Press Ctrl-C to stop.", flush=True)
        children.start()  # Last, so that the workers do not slow the start. Jobs wait in the queue.

    with until_stopped([*QUEUES, "scheduler"]) as children:
        fetch_for_server()
        if demo:
            from .demo import prepare_demo

            prepare_demo(children.start)
        serve(listener, announce)
