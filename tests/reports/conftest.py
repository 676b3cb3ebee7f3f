import pytest

from support.planted import planted_fit


@pytest.fixture(scope="session")
def fit():
    return planted_fit()
