"""How long the filter `about` takes. Run `python -m search.questions FOLDER [REVIEWS]` in benchmarks/.

FOLDER holds a saved fit. With REVIEWS, its reviews are repeated to that many, each made distinct by a number.
"""

import sys
import time

import numpy as np
import polars as pl
from common import print_table

import whystars
from whystars.engine.result.about import USUAL_STRICTNESS, is_about

if __name__ == "__main__":
    fit = whystars.load(sys.argv[1])
    texts = fit.reviews["text"]
    if sys.argv[2:]:
        rows = np.arange(int(sys.argv[2]))
        texts = texts.gather(rows % len(texts)) + " " + pl.Series(rows).cast(pl.String)

    def timed(question: str) -> tuple[str, int, str]:
        started = time.process_time()
        found = is_about(fit, texts, question, USUAL_STRICTNESS).sum()
        return question, found, f"{time.process_time() - started:.2f}"

    questions = "pets", "hidden fees", "breakfast", "noise from trains"
    print_table(["Question", f"Of {len(texts):,} reviews", "CPU seconds"], map(timed, questions))
