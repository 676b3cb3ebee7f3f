"""Fills numba's cache with small fits, so that the processes of a test run do not each compile the same kernels."""

from typing import get_args

import whystars
from whystars.engine.core.settings import ModelName

if __name__ == "__main__":
    reviews = whystars.read_reviews(whystars.demo_reviews(200))
    for model in get_args(ModelName):
        fit = whystars.fit(reviews, model=model, chains=1, sweeps=10, threads=1)
        fit.summary()
        fit.score(["The staff were kind."])
