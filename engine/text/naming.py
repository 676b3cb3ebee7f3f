"""Words, phrases and a name that tell a reader what each topic is about."""

from dataclasses import dataclass
from os.path import commonprefix

import numpy as np

from ..core.arrays import Array
from .characters import is_unspaced
from .corpus import Corpus
from .function_words import NEGATIONS
from .tokens import Tokens
from .vocabulary import UNSEEDED, Vocabulary

WORDS = 15
PHRASES = 8
LEAST_PAIR_LIFT = 3.0
"""How much more often than by chance two words must be neighbours to count as a phrase."""
LEAST_SEED_SHARE = 0.5
"""A suggested seed has at least this share of its uses in the topic, after allowing for chance."""
NAMING_WORDS = 6
"""A name comes from this many of the most distinctive words. Later ones are too rare to speak for the topic."""
LEAST_NAME_USES = 0.2
"""To join a name, a word needs this share of the uses of the commonest word that is already in the name."""
_UNFINISHED = (" like", " one", " needs", " need", " made", " dr", " st")
_FILLER = """again back ever never always already still even only really truly highly definitely absolutely actually
    anyone everyone someone anything everything something else elsewhere somewhere away next last first second third
    one two three four five several few lot lots bit little way ways thing things time times place overall now ago
    say says said saying tell told get gets got getting go goes going went gone come comes came coming make makes made
    take takes took taking give gives gave keep keeps kept put let see seen seeing saw look looks looked looking
    feel feels felt like seem seems seemed need needs needed want wants wanted know knew think thought try tried
    use used stay stayed staying please sure well able enough best great good nice bad new st dr mr mrs ms"""
FILLER = frozenset(_FILLER.split())
"""English words that name nothing when they stand alone, though "come back" or "best hotel" does."""


@dataclass(frozen=True)
class TopicWords:
    words: list[str]
    """The most probable terms."""
    distinctive: list[str]
    """Terms that are common here and rare elsewhere."""
    phrases: list[str]
    """Pairs of neighbouring words that are common here and rare elsewhere."""
    name: str
    """Unique among the topics."""
    suggested_seeds: list[str]

    @property
    def telling(self) -> list[str]:
        """The best phrases, then the distinctive words."""
        return [*self.phrases[:4], *self.distinctive]


def describe_topics(
    tokens: Tokens, vocabulary: Vocabulary, corpus: Corpus, unit_topic: Array, word_probabilities: Array
) -> list[TopicWords]:
    """One description per topic, from each unit's topic and the (terms, topics) probabilities."""
    terms, topics = vocabulary.terms, word_probabilities.shape[1]
    token_topic = np.repeat(unit_topic, np.diff(corpus.unit_start))
    counts = _tally(corpus.words, token_topic, len(terms), topics)
    used = np.flatnonzero(np.bincount(corpus.words))  # A sample of clauses has few of the terms.
    counts, seen = counts[used], [terms[term] for term in used.tolist()]
    telling = np.array([term not in NEGATIONS for term in seen], bool)
    sizes = counts.sum(axis=0)
    scores = _distinctiveness(counts, sizes) * telling[:, None]
    pairs, pair_counts = _count_pairs(tokens, vocabulary, corpus, unit_topic, topics)
    pair_scores = _distinctiveness(pair_counts, sizes)
    # One standard error below a term's count, so that a handful of uses suggests nothing.
    loyal = counts - np.sqrt(counts) >= LEAST_SEED_SHARE * (counts.sum(axis=1, keepdims=True) + 2)
    suggestions = scores * loyal * (vocabulary.seed_topic[used] == UNSEEDED)[:, None]

    described: dict[int, TopicWords] = {}
    for topic in np.argsort(-sizes, kind="stable").tolist():  # the larger topic has first pick of a name
        words = [terms[term] for term in _best(word_probabilities[:, topic], WORDS)]
        distinctive = {seen[term]: counts[term, topic] for term in _best(scores[:, topic], WORDS)}
        phrases = {pairs[pair]: pair_counts[pair, topic] for pair in _best(pair_scores[:, topic], PHRASES)}
        parts = _name_parts(distinctive or dict.fromkeys(words, 1), phrases)
        taken = {other.name for other in described.values()}
        telling_parts = _telling_parts(distinctive, phrases)
        names = [", ".join(some[:length]) for some in (telling_parts, parts) if some for length in (2, 3, 4)]
        name = next((name for name in names if name not in taken), f"topic {topic + 1}")
        seeds = [seen[term] for term in _best(suggestions[:, topic], PHRASES)]
        described[topic] = TopicWords(words, list(distinctive), list(phrases), name, seeds)
    return [described[topic] for topic in range(topics)]


def describe_clauses(
    tokens: Tokens, vocabulary: Vocabulary, corpus: Corpus, unit_topic: Array, topics: int
) -> list[TopicWords]:
    """The same, where a topic's most probable words are the commonest in its units."""
    counts = _tally(corpus.words, np.repeat(unit_topic, np.diff(corpus.unit_start)), len(vocabulary), topics)
    counts[[vocabulary.index[word] for word in NEGATIONS if word in vocabulary.index]] = 0
    return describe_topics(tokens, vocabulary, corpus, unit_topic, counts)


def _tally(rows: Array, topic: Array, height: int, topics: int) -> Array:
    return np.bincount(rows.astype(np.int64) * topics + topic, minlength=height * topics).reshape(height, topics)


def _best(scores: Array, most: int) -> Array:
    positive = np.flatnonzero(scores > 0)
    if len(positive) > most:
        positive = positive[scores[positive] >= np.partition(scores[positive], -most)[-most]]
    return positive[np.argsort(-scores[positive], kind="stable")[:most]]


def _distinctiveness(counts: Array, sizes: Array) -> Array:
    """A row's count in a topic, times the square of its log lift there. Zero unless it is over-represented."""
    expected = counts.sum(axis=1, keepdims=True) * (sizes / max(sizes.sum(), 1))
    return np.asarray(counts * np.log(np.maximum((counts + 1) / (expected + 1), 1)) ** 2)


def _count_pairs(
    tokens: Tokens, vocabulary: Vocabulary, corpus: Corpus, unit_topic: Array, topics: int
) -> tuple[list[str], Array]:
    """The recurring pairs of neighbouring vocabulary words, and their (pairs, topics) counts."""
    types = tokens.types.to_list()
    usable = np.array([word in vocabulary.index and word not in NEGATIONS for word in types], bool)[tokens.words]
    begins = np.append(usable[:-1] & usable[1:], False)
    begins[tokens.clause_start[1:] - 1] = False
    at = np.flatnonzero(begins)
    unit = np.searchsorted(tokens.clause_start[corpus.unit_clauses[:, 0]], at, side="right") - 1
    codes = tokens.words[at].astype(np.int64) * len(types) + tokens.words[at + 1]
    distinct, pair, uses = np.unique(codes, return_inverse=True, return_counts=True)
    first, second = np.divmod(distinct, len(types))
    frequency = np.bincount(tokens.words, minlength=len(types)).astype(float)
    by_chance = frequency[first] * frequency[second] / max(len(tokens.words), 1)
    kept = (uses >= 3) & (uses >= LEAST_PAIR_LIFT * by_chance) & (first != second)
    counted = kept[pair]
    counts = _tally((np.cumsum(kept) - 1)[pair[counted]], unit_topic[unit[counted]], int(kept.sum()), topics)
    return [_write_pair(types[a], types[b]) for a, b in zip(first[kept], second[kept], strict=True)], counts


def _write_pair(first: str, second: str) -> str:
    """Character bigrams of a script without spaces overlap, and are written as the three characters they were."""
    return first + second[1:] if is_unspaced(second[0]) and first[-1] == second[0] else f"{first} {second}"


def _telling_parts(words: dict[str, int], phrases: dict[str, int]) -> list[str]:
    """`_name_parts` of the leading words, where a filler word counts only as part of a phrase."""
    phrases = {phrase: count for phrase, count in phrases.items() if not phrase.endswith(_UNFINISHED)}
    subjects = words.keys() - FILLER
    # With another of the topic's own words, a filler word tends to be part of a brand, as in "best western".
    plain = {phrase: count for phrase, count in phrases.items() if subjects.isdisjoint(phrase.split())}
    leading: dict[str, int] = {}
    for word, uses in list(words.items())[:NAMING_WORDS]:
        fuller = (phrase for phrase, count in plain.items() if _holds(phrase, word) and count >= 0.1 * uses)
        part = next(fuller, None) if word in FILLER else word
        if part and uses >= LEAST_NAME_USES * max(leading.values(), default=0):
            leading[part] = uses
    return _name_parts(leading, phrases)


def _name_parts(words: dict[str, int], phrases: dict[str, int]) -> list[str]:
    """The words in order, each as its phrase where that accounts for much of its use, with no stem twice."""
    parts: list[str] = []
    for word, uses in words.items():
        fuller = (phrase for phrase, count in phrases.items() if _holds(phrase, word) and count >= 0.35 * uses)
        part = next(fuller, word)
        used = " ".join(parts).split()
        if not any(_same_stem(new, old) for new in part.split() for old in used):
            parts.append(part)
    return parts


def _holds(phrase: str, word: str) -> bool:
    return word in (phrase if is_unspaced(word[0]) else phrase.split())


def _same_stem(first: str, second: str) -> bool:
    shared = len(commonprefix([first, second]))  # noqa: RUF071
    return shared >= min(len(first), len(second), 5) and (shared >= 3 or first == second)
