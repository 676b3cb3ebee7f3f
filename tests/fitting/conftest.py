import pytest

import whystars


@pytest.fixture(scope="session")
def reviews():
    return whystars.read_reviews(whystars.demo_reviews(1200))


@pytest.fixture(scope="session")
def fit(reviews):
    return whystars.fit(reviews)
