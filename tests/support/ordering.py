"""Marks each test by what it starts, and deals the tests out so that a costly fixture is made on one worker only."""

import pytest

SYSTEM_FIXTURES = {"postgres", "real_data", "service", "service_on_both", "up"}
FOLDERS_WITH_SHARED_FITS = {"effects", "fitting", "gold", "meaning"}
LONGEST = [
    "browser",
    "service/test_crashes.py",
    "service/test_up.py",
    "service/test_up_crashes.py",
    "schedules/test_topic_ids.py",
]
"""The groups that start first, so that no worker ends on a long one while the others are idle."""


def group_of(item):
    if item.get_closest_marker("browser"):
        return "browser"
    path = item.path.relative_to(item.config.rootpath / "tests")
    return path.parts[0] if path.parts[0] in FOLDERS_WITH_SHARED_FITS else path.as_posix()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The test of a first visit leads its group, so that it finds the shared server empty."""
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("browser")
        elif SYSTEM_FIXTURES.intersection(item.fixturenames) or group_of(item) == "meaning":
            item.add_marker("system")
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
    rank = {group: place for place, group in enumerate(LONGEST)}
    items.sort(key=lambda item: (rank.get(group_of(item), len(rank)), "first_visit" not in item.name))
