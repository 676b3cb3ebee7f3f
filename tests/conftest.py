"""What every test shares. Programs that a test starts inherit the environment set here."""

import gc
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["WHYSTARS_ENCODER"] = "none"
# As in the whystars command: BLAS's threads only spin, and frequent searches for garbage slow every import.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
gc.set_threshold(20_000)
# Tests start about a hundred processes. Without cached bytecode each would compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

pytest_plugins = ["support.servers", "support.browser", "support.ordering"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real reviews, which is not part of the project."""
    folder = os.environ.get("WHYSTARS_TEST_DATA")
    if not folder:
        pytest.skip("WHYSTARS_TEST_DATA does not name a folder of real reviews")
    return Path(folder)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has everything installed, so a skip there is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"Skipped in CI: {report.longrepr}"
    return report
