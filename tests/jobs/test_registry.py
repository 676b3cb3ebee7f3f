"""The list of jobs and chores."""

import subprocess
import sys

import pytest

from whystars.service.jobs.jobs import JobArguments
from whystars.service.registry import RUNNER
from whystars.service.tables.jobs import Job

STORED_BY_0_2 = [
    ("import", "imports", {"upload": "u"}),
    ("fit", "fits", {"fit": "f"}),
    ("fit pieces", "fits", {"fit": "f", "pieces": ["start-0", "round-0-1"]}),
    ("scheduled run", "imports", {"run": "r"}),
    ("grid", "imports", {"grid": "g"}),
    ("grid cell", "fits", {"grid": "g", "cell": 3}),
    ("alerts", "fits", {}),
    ("webhook", "imports", {"webhook": "w", "message": "msg_1", "body": "{}", "failures": 0}),
    ("webhook", "imports", {"webhook": "w", "message": "msg_1", "body": "{}", "failures": 2, "result": "No."}),
]


@pytest.mark.parametrize(("kind", "queue", "stored"), STORED_BY_0_2)
def test_a_job_queued_by_an_earlier_release_is_understood(kind, queue, stored):
    arguments = RUNNER.kinds[kind].arguments.of(Job(arguments=stored))
    assert (arguments.queue, arguments.model_dump(exclude_unset=True)) == (queue, stored)


def test_every_kind_of_job_has_a_handler():
    defined = {one for one in JobArguments.__subclasses__() if one.__module__.startswith("whystars.")}
    assert defined == {kind.arguments for kind in RUNNER.kinds.values()}


def test_a_worker_loads_neither_numba_nor_scipy_before_it_forks():
    code = "import sys, whystars.worker.child; print(*{'numba', 'scipy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"
