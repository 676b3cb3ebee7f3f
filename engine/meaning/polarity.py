"""Whether a clause complains, praises or does neither, as learnt from model-written examples of every trade."""

from itertools import chain

from ..core.arrays import Arrays, record_arrays, record_from_arrays
from ..text.clause_texts import IDIOMS
from ..text.example_clauses import example_groups, example_lines, numbered
from .built_in import example_vectors, kept_on_disk
from .clause_classifier import ClauseClassifier, fit_clause_classifier
from .encoder import Encoder
from .features import features_of

CLASSES = "complaint", "praise", "neither"
FREEDOM = 3


def polarity_model(encoder: Encoder, threads: int) -> ClauseClassifier:
    """Its classes are the `CLASSES`."""
    groups = [example_lines(name) for name in CLASSES]
    faults = chain(*example_groups("faults")[:-1])
    groups[0] += [*example_lines("complaint_points"), *faults]
    groups[1] += example_lines("praise_points")

    def train() -> Arrays:
        texts, answers = numbered(groups)
        vectors, features = example_vectors(encoder, texts, threads), features_of(encoder, texts)
        return record_arrays(fit_clause_classifier(vectors, features, answers, FREEDOM))

    return record_from_arrays(ClauseClassifier, kept_on_disk("polarity", encoder, [repr(groups), repr(IDIOMS)], train))
