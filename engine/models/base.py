"""What every model provides. The loop, the scorer and the proofs know no more of a model than this."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar, Literal

import numpy as np
import polars as pl
from pydantic import JsonValue

from ..core.arrays import Array, Arrays
from ..core.levels import Levels
from ..core.record import DriverKind, Topic
from ..core.settings import FitSettings
from ..kernels.tables import as_lane_table, lane_table
from ..kernels.unit_inference import infer_units
from ..kernels.units import IMPOSSIBLE
from ..text.corpus import Corpus, Unit
from ..text.vocabulary import Vocabulary

LabelDraws = Callable[[Arrays, np.random.Generator], Array]
"""From a chain's state to one draw of (reviews, effects) bool: which complaints and praise each review makes."""


@dataclass(frozen=True)
class TermTable:
    """A parameter that has one row for each term of the vocabulary."""

    name: str
    holds_probabilities: bool


@dataclass(frozen=True)
class Labelled:
    """Texts whose aspects someone has named."""

    corpus: Corpus
    aspects: Array
    """(texts, seeded topics) bool."""
    sentiment: Array
    """(texts,): the sum of its clauses' polarities."""


@dataclass(frozen=True)
class ModelInput:
    """What a sampler sees: training reviews that each have at least one unit."""

    corpus: Corpus
    topics: int
    settings: FitSettings
    seed_topic: Array
    """(terms,): the topic that each term seeds, or -1. Seeded topics come first."""
    levels: Levels | None = None
    """None when the fit uses no ratings."""
    aspects: tuple[str, ...] = ()
    """The ids of the seeded topics."""
    table: pl.DataFrame = field(default_factory=pl.DataFrame)
    """The reviews' rows of the review table, without their text."""
    vocabulary: Vocabulary | None = None
    labelled: Labelled | None = None

    @property
    def reviews(self) -> int:
        return self.corpus.reviews


@dataclass(frozen=True)
class Inference:
    """What a fitted model makes of reviews whose ratings are hidden."""

    mention: Array
    """(units, topics) float32: the probability that the unit mentions the topic."""
    share: Array
    """(reviews, topics) float32: expected topic shares."""
    log_likelihood: Array
    """(reviews,): of the words, each unit given those before it."""
    predicted: Array | None = None
    """(reviews,): the rating, if the model has a regression of its own."""
    share_weight: Array | None = None
    """(reviews,): with such a regression, the shares are Dirichlet with the mean `share` and this total weight."""


class Model(ABC):
    """A sampler for one set of reviews. A chain's state is named arrays, so that the loop can checkpoint any model.

    Chains call these methods from threads at once: they write only to `state`, and draw only from `rng`.
    """

    unit: ClassVar[Unit] = "sentence"
    seeded: ClassVar[bool] = False
    """Whether the model takes aspects."""
    reads_for_meaning: ClassVar[bool] = False
    """Whether a sentence encoder works beside it. Its units must then be clauses."""
    learns_from_sample: ClassVar[bool] = False
    """Whether a sample of many reviews is enough for its chains, since its effects can be drawn from labels."""
    learns_from_labels: ClassVar[Literal["corrections", "priors"] | None] = None
    """How it uses people's labels: its clauses' topics are corrected after sampling, or its priors are set before."""
    term_tables: ClassVar[tuple[TermTable, ...]] = (TermTable("word_probabilities", True),)
    starts_from_word_probabilities: ClassVar[bool] = False
    """Whether `start` reads no other parameter, so that a re-fit with other seeds can begin at the earlier topics."""
    start_sweeps: ClassVar[int] = 200
    """The length of each independent start."""
    bytes_per_character: ClassVar[int] = 7
    """For the memory estimate: what a fit needs for each character of text."""
    bytes_per_review_topic: ClassVar[int] = 8
    """For the memory estimate: what one chain keeps for each pair of a review and a topic."""

    def __init__(self, given: ModelInput) -> None:
        self.given = given

    @classmethod
    def default_topics(cls, seeded: int, reviews: int) -> int:
        return max(2, seeded + int(np.clip(round(reviews**0.5 / 3), 2, 10)))

    @abstractmethod
    def start(self, rng: np.random.Generator, parameters: Arrays | None = None) -> Arrays:
        """A first state: at random, or near the `parameters` of an earlier run on other reviews."""

    @abstractmethod
    def sweep(self, state: Arrays, rng: np.random.Generator) -> None:
        """Update every variable once, in place or by replacing entries of `state`."""

    @abstractmethod
    def parameters(self, state: Arrays) -> Arrays:
        """What `infer` needs; the loop averages it over draws.

        It holds "word_probabilities" (terms, topics). `term_tables` lists each array that has a row per term.
        """

    @abstractmethod
    def draw(self, state: Arrays, rng: np.random.Generator) -> Arrays:
        """The small quantities kept from each draw: "topic_share", "log_likelihood" and the model's own.

        A model that has `effects` adds their "stars".
        """

    def effects(self) -> list[tuple[int, DriverKind]]:
        """The topic and kind of each effect, if the model has a regression of its own for the rating."""
        return []

    def holds_topics(self) -> bool:
        """Whether the effects are drawn once the topics are fitted, and not along with them."""
        return False

    def label_draws(self, polarity: Array, drivers: list[int]) -> LabelDraws | None:
        """How a state gives complaints and praise about the topics in `drivers`, if it does.

        `polarity` is (clauses,) int8, indexed by `corpus.unit_clauses`: praise 1, complaint -1, neither 0.
        """
        return None

    @classmethod
    def for_terms(cls, parameters: Arrays, rows: Array) -> Arrays:
        """The parameters on another vocabulary, whose terms had these rows. A new term, -1, is unlikely everywhere."""
        moved = dict(parameters)
        for table in cls.term_tables:
            values = parameters[table.name]
            moved[table.name] = values[rows]
            moved[table.name][rows < 0] = values[values > 0].min() if table.holds_probabilities else 0
        return moved

    @classmethod
    def infer(cls, corpus: Corpus, parameters: Arrays, tables: Arrays) -> Inference:
        """Deterministic, and the same for a review alone or in any batch. `tables` comes from `inference_tables`."""
        chances, counts, log_likelihood = unit_chances(corpus, tables["log_words"], parameters["share_prior"])
        return Inference(chances, expected_shares(counts, parameters["share_prior"]), log_likelihood)

    @classmethod
    def inference_tables(cls, parameters: Arrays) -> Arrays:
        """Whatever `infer` would otherwise work out from the parameters on every call."""
        return {"log_words": log_table(parameters["word_probabilities"])}

    def details(self, parameters: Arrays, draws: Arrays, topics: list[Topic]) -> dict[str, JsonValue]:
        """The model's own figures, for the record. It may also fill in fields of `topics`."""
        return {}

    @classmethod
    def priors_came_from_labels(cls, details: dict[str, JsonValue]) -> bool:
        """Whether people's labels set the priors of the fit that has these `details`."""
        return False


def log_table(word_probabilities: Array) -> Array:
    return as_lane_table(np.log(word_probabilities), IMPOSSIBLE)


def unit_chances(corpus: Corpus, log_words: Array, share_prior: Array) -> tuple[Array, Array, Array]:
    """Topic probabilities per unit, their sums per review, and each review's log likelihood."""
    topics = len(share_prior)
    chances = lane_table(corpus.units, topics)
    counts = lane_table(corpus.reviews, topics)
    log_likelihood = infer_units(
        corpus.words, corpus.unit_start, corpus.review_start, log_words, as_lane_table(share_prior), chances, counts
    )
    return chances[:, :topics], counts[:, :topics], log_likelihood


def expected_shares(counts: Array, share_prior: Array) -> Array:
    weights = counts + share_prior.astype(np.float32)
    shares: Array = weights / weights.sum(axis=1, keepdims=True)
    return shares
