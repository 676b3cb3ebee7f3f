import pytest

import whystars
from support.servers import cluster, postgres, service, service_on_both  # noqa: F401


@pytest.fixture(scope="session")
def demo():
    return whystars.demo_reviews(3000).sort("date")
