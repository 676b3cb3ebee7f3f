"""Words to the terms of a vocabulary."""

from ..core.arrays import Array
from .compiler import kernel


@kernel
def match_terms(
    words: Array,
    clause_start: Array,
    entry_of_type: Array,
    entry_term: Array,
    phrase_start: Array,
    phrases: Array,
    terms: Array,
    term_start: Array,
) -> None:
    """Write each clause's terms to `terms`, and where they begin to `term_start`.

    An entry is a word that the vocabulary knows, alone or within a phrase. The phrases that begin with it are
    rows `phrase_start[entry]` onwards of `phrases`, longest first: the term, the length, then the entries.
    """
    count = term_start[0] = 0
    for clause in range(len(clause_start) - 1):
        at, end = clause_start[clause], clause_start[clause + 1]
        while at < end:
            entry = entry_of_type[words[at]]
            term, step = entry_term[entry], 1
            for phrase in range(phrase_start[entry], phrase_start[entry + 1]):
                length, same = phrases[phrase, 1], 1
                while same < min(length, end - at) and entry_of_type[words[at + same]] == phrases[phrase, 2 + same]:
                    same += 1
                if same == length:
                    term, step = phrases[phrase, 0], length
                    break
            terms[count] = term
            count += term >= 0
            at += step
        term_start[clause + 1] = count


@kernel
def count_reviews(terms: Array, review_start: Array, last_review: Array, counts: Array) -> None:
    """Add to `counts` the number of reviews that hold each term. `last_review` starts at -1."""
    for review in range(len(review_start) - 1):
        for at in range(review_start[review], review_start[review + 1]):
            term = terms[at]
            counts[term] += last_review[term] != review
            last_review[term] = review
