import pytest

import whystars


@pytest.fixture(scope="session")
def demo():
    return whystars.demo_reviews(3000).sort("date")
