"""How near each clause of some reviews lies to a question, such as "pets".

A vector for every clause would take too much memory. But the student is linear in a clause's features, so a question
becomes one weight per feature, and its likeness to all clauses is one sparse product. The vectors that the encoder
itself has made are kept whole.
"""

import threading
import weakref
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from ...core.arrays import Array
from ...core.errors import LimitError
from ...core.holdout import text_hashes
from ...text.clause_texts import clause_texts, plain
from ...text.tokens import tokenise
from ..aspect_classifier import centred
from ..features import Features, features_of
from ..labeller import Meaning
from ..reader import StoredVectors
from ..rowwise import times, unit
from ..student import MAPPED_CONTEXTS, fit_student
from .echoes import Words
from .passages import SIGNS, best_echoes

PART_REVIEWS = 2_000
MOST_ENCODED = 2_000
"""Of a part's clauses that came after the fit. Any more are left to the student, since someone is waiting."""
MOST_BYTES = 150_000_000
"""Of text in the index, which takes about five times as much memory."""
LEAST_COSINE = 0.2
CLAUSE_SCHEMA = pl.Schema(
    dict.fromkeys(("text", "row", "start", "stop", "sentence_start", "sentence_stop"), pl.UInt32())
    | {"polarity": pl.Int8()}
)


@dataclass(frozen=True)
class _Part:
    """The clauses of some texts. Clauses that read the same share a row."""

    clauses: pl.DataFrame
    """With the `CLAUSE_SCHEMA`. `text` numbers the index's texts."""
    features: sparse.csr_array
    """(rows, columns), scaled so that the student's weights give a cosine."""
    words: sparse.csr_array
    """(rows, words)."""
    centring: Array
    """(rows,): how much of the corpus's centre is to be taken from each row."""
    encoded: Array
    vectors: Array
    """(encoded, dimensions) float32, centred."""


@dataclass(frozen=True)
class _Query:
    direction: Array
    weights: Array
    """(columns,): what each adds to a clause's product with the direction."""
    echoes: Array
    """(words, the question's words)."""


class ClauseIndex:
    """Reads each text once, when it is first asked about. Safe to share between threads."""

    def __init__(self, meaning: Meaning, stored: StoredVectors | None) -> None:
        self._source, self._student = meaning.reader.open(), meaning.reader.student
        self._centre, self._polarity = meaning.centre, meaning.polarity
        self._stored = stored.hashes if stored else np.empty(0, np.uint64)
        self._source.remember(stored)
        self._reads_all = self._student is None
        self._texts = pl.DataFrame(schema={"hash": pl.UInt64, "bytes": pl.Int64})
        self._tokens: Array = np.empty(0, np.int64)
        self._words = Words(self._source.encoder)
        self._parts: list[_Part] = []
        self._lock = threading.Lock()

    def search(self, texts: pl.Series, question: str, least: float) -> pl.DataFrame:
        """The clauses whose `likeness` to the question is at least this, each with its `review`: a row of `texts`."""
        if (size := int(texts.str.len_bytes().cast(int).sum())) > MOST_BYTES:
            raise LimitError(
                f"A question can search {MOST_BYTES / 1e6:,.0f} MB of text, and these reviews have {size / 1e6:,.0f}. "
                "Narrow them with another filter, such as a period, or search them for words."
            )
        asked = pl.DataFrame({"hash": texts.hash(), "bytes": texts.str.len_bytes().cast(int)}).with_row_index("review")
        with self._lock:
            if pl.concat([self._texts, asked.drop("review")]).unique("hash")["bytes"].sum() > MOST_BYTES:
                self._texts, self._parts = self._texts.clear(), []
            unread = asked.join(self._texts, on="hash", how="anti").unique("hash", maintain_order=True)
            for batch in unread.iter_slices(PART_REVIEWS):
                self._parts.append(self._read(texts.gather(batch["review"])))
                self._texts = pl.concat([self._texts, batch.drop("review")])
            parts, read, query = list(self._parts), self._texts.with_row_index("text"), self._query(question)
        found = [CLAUSE_SCHEMA.to_frame().with_columns(likeness=pl.lit(0, pl.Float32))]
        for part in parts:
            likeness = self._likeness(part, query)[part.clauses["row"].to_numpy()]
            near = np.flatnonzero(likeness >= least)
            found.append(part.clauses[near].with_columns(likeness=likeness[near]))
        reviews = asked.join(read, on="hash").select("text", "review")
        return pl.concat(found).join(reviews, on="text").drop("text", "row").sort("review", "start")

    def _likeness(self, part: _Part, query: _Query) -> Array:
        """(rows,) float32: the mean of a clause's cosine with the question, and of how its words echo the question's.

        The cosine alone takes any talk of prices for "hidden fees". So two of the question's words need an echo.
        """
        cosines = part.features @ query.weights[: part.features.shape[1]]
        cosines -= part.centring * (self._centre @ query.direction)
        cosines[part.encoded] = np.einsum("ij,j->i", part.vectors, query.direction)
        likeness, near = np.zeros(len(cosines), np.float32), np.flatnonzero(cosines >= LEAST_COSINE)
        echoes = best_echoes(part.words[near], query.echoes)
        likeness[near] = (cosines[near] + np.sort(echoes, axis=1)[:, -min(2, echoes.shape[1])]) / 2
        return likeness

    def _query(self, question: str) -> _Query:
        encoder, student = self._source.encoder, self._student
        read = plain(pl.Series([question])).item()
        direction = centred(unit(encoder.encode([read])), self._centre)[0]
        vocabulary, echoes = len(encoder.token_vectors), self._words.echoes(read)
        by_token = np.zeros((len(MAPPED_CONTEXTS), vocabulary), np.float32)
        if student is None:
            return _Query(direction, by_token.ravel(), echoes)
        by_token[:, self._tokens] = times(encoder.token_vectors[self._tokens], (student.maps @ direction).T).T
        corrections = times(student.corrections, (student.basis @ direction)[:, None])[:, 0]
        weights = np.concatenate([by_token.ravel(), corrections, student.offsets @ direction], dtype=np.float32)
        return _Query(direction, weights, echoes)

    def _columns(self, features: Features) -> sparse.csr_array:
        """Each token in each mapped context. With a student, each feature that it corrects and its two offsets too."""
        vocabulary, single = len(self._source.encoder.token_vectors), np.flatnonzero(features.of_one_token)
        keys, first_key = self._student.keys if self._student else features.keys[:0], len(MAPPED_CONTEXTS) * vocabulary
        _, corrected, known = np.intersect1d(features.keys, keys, assume_unique=True, return_indices=True)
        targets = np.append(features.contexts[single] * vocabulary + features.tokens[single], first_key + known)
        moves = np.ones(len(targets), np.float32), (np.append(single, corrected), targets)
        moved = features.weights @ sparse.csr_array(moves, (len(features.keys), first_key + len(keys)))
        self._tokens = np.union1d(self._tokens, features.tokens[single])
        offsets = sparse.csr_array(np.column_stack([np.ones_like(features.scale), features.scale]))
        return sparse.hstack([moved, offsets], "csr") if self._student else moved

    def _read(self, texts: pl.Series) -> _Part:
        encoder, tokens = self._source.encoder, tokenise(texts, True)
        clauses = clause_texts(texts, tokens)
        hashes, first, row = np.unique(text_hashes(clauses), return_index=True, return_inverse=True)
        distinct = clauses.gather(first)
        features, exact = features_of(encoder, distinct.to_list()), np.isin(hashes, self._stored)
        wanted = ~exact if self._reads_all or not self._student else ~exact & self._student.unfamiliar(features)
        exact[np.flatnonzero(wanted)[:MOST_ENCODED]] = True
        vectors = np.zeros((len(distinct), encoder.dimensions), np.float32)
        vectors[exact] = self._source.encode(distinct.filter(exact))
        if self._student is None and not exact.all():
            self._student = fit_student(encoder, distinct.filter(exact).to_list(), vectors[exact])
        if self._student:
            vectors[~exact] = self._student.encode(encoder, features)[~exact]
        lengths, vectors = np.linalg.norm(vectors, axis=1), unit(vectors)
        centring = (1 / np.linalg.norm(vectors - self._centre, axis=1)).astype(np.float32)
        scaled = sparse.csr_array(sparse.diags_array(centring / np.maximum(lengths, 1e-12)) @ self._columns(features))
        scaled.indices, scaled.indptr = scaled.indices.astype(np.int32), scaled.indptr.astype(np.int32)
        sentences = tokens.sentence_spans(np.arange(tokens.clauses))
        signs = SIGNS[self._polarity.scores(vectors, features).argmax(axis=1)]
        columns = tokens.clause_review + self._texts.height, row, *tokens.clause_span.T, *sentences.T, signs[row]
        table = pl.DataFrame(dict(zip(CLAUSE_SCHEMA, columns, strict=True)), CLAUSE_SCHEMA)
        words = self._words.add(tokens)[first]
        return _Part(table, scaled, words, centring, np.flatnonzero(exact), centred(vectors[exact], self._centre))


_indexes: dict[int, ClauseIndex] = {}
_opening = threading.Lock()


def clause_index(meaning: Meaning, stored: StoredVectors | None) -> ClauseIndex:
    """One index serves a fit under every filter. It goes when the fit does, as after a deletion of reviews."""
    key = id(meaning.reader)
    with _opening:
        if key not in _indexes:
            _indexes[key] = ClauseIndex(meaning, stored)
            weakref.finalize(meaning.reader, _indexes.pop, key)
        return _indexes[key]
