"""Takes deleted reviews out of the parts of a fit that only the encoder can read."""

from dataclasses import replace

import numpy as np

from ..core.holdout import text_hashes
from ..meaning.features import features_of
from ..result.fit import Fit
from .meaning import clause_batches


def forget_meanings(fit: Fit) -> Fit:
    """The fit without any vector, or any token of its student, that none of its reviews has.

    No report shows these, so only a fit that is to be stored needs this. Its reviews score as before.
    """
    meaning = fit.scorer.meaning
    if meaning is None:
        return fit
    student, hashes, keys = meaning.reader.student, [np.empty(0, np.uint64)], np.empty(0, np.int64)
    for clauses in clause_batches(fit.scorer.split(fit.reviews["text"])):
        hashes.append(text_hashes(clauses))
        if student:
            used = features_of(meaning.reader.open().encoder, clauses.unique().to_list()).keys
            keys = np.union1d(keys, np.intersect1d(used, student.keys, assume_unique=True))
    reader = replace(meaning.reader, student=student and student.keeping_only(keys))
    return replace(
        fit,
        scorer=replace(fit.scorer, meaning=replace(meaning, reader=reader)),
        vectors=fit.vectors and fit.vectors.keeping_only(np.concatenate(hashes)),
    )
