"""A fit's reviews, made ready for sampling: tokens, vocabulary, the held-out split and clause sentiment."""

from functools import cached_property

import numpy as np
import polars as pl

from ..core.arrays import Array, Arrays
from ..core.errors import InputError
from ..core.holdout import HELD_OUT_ONE_IN, held_out, identity_hashes
from ..core.levels import Levels, rating_levels
from ..core.settings import MAX_TOPICS, FitSettings
from ..models.base import Inference, Labelled, Model, Problem
from ..models.registry import model_class
from ..predictors.valence import ClauseScores, Valence, fit_valence
from ..reading.table import Reviews
from ..reports.drivers import MIN_REVIEWS
from ..result.fit import Fit
from ..result.scorer import Scorer
from ..text.aspects import ChosenAspects, choose_aspects
from ..text.corpus import encode
from ..text.restating import restating_topics
from ..text.tokens import Tokens, tokenise
from ..text.vocabulary import build_vocabulary, seed_notes

FEWEST_REVIEWS = 10
TOPIC_COUNTS = (2, 3, 4, 6, 8, 10, 12, 16, 20, 28, 40)
"""What `topics="auto"` tries, on top of any seeded topics."""


class Material:
    def __init__(
        self, reviews: Reviews, settings: FitSettings, previous: Fit | None, labels: pl.DataFrame | None = None
    ) -> None:
        self.model_class = model_class(settings.model)
        if previous and not previous.record.pack and not settings.aspects and self.model_class.seeded:
            # Kept in the settings, so that the re-fit after this one inherits the user's own seeds too.
            settings = settings.model_copy(update={"aspects": previous.record.settings.aspects})
        self.settings, self.scale = settings, reviews.scale
        self.labels = labels if labels is not None and labels.height else None
        self.notes: list[str] = []
        self._hashes = identity_hashes(reviews.table["id"])
        self.held_out = held_out(self._hashes)
        if "held_out" in reviews.table.columns:
            self.held_out |= reviews.table["held_out"].fill_null(False).to_numpy()
        self.table = reviews.table.with_columns(held_out=self.held_out)
        self._require(self.table.height)
        self.tokens = tokenise(self.table["text"])

        training = self.tokens.take(~self.held_out)
        self.aspects = self._choose_aspects(training, previous)
        self.vocabulary = build_vocabulary(training, self.aspects.seeds, settings.preset)
        del training
        self.notes += self.aspects.notes + (
            [] if self.aspects.pack else seed_notes(self.vocabulary, self.aspects.seeds)
        )
        self.has_words = np.diff(encode(self.tokens, self.vocabulary, self.model_class.unit).review_start) > 0
        self._require(int(self.has_words.sum()))
        self.training_rows = np.flatnonzero(self.has_words & ~self.held_out)
        self.ratings = self.table["rating"].to_numpy()
        self.levels = self._levels()
        self.topic_counts = self._topic_counts()

    @staticmethod
    def _require(reviews: int) -> None:
        if reviews < FEWEST_REVIEWS:
            raise InputError(
                f"A fit needs at least {FEWEST_REVIEWS} reviews with words that recur, and there are {reviews}. "
                "Add more reviews, or check that the text column is the right one."
            )

    def _choose_aspects(self, tokens: Tokens, previous: Fit | None) -> ChosenAspects:
        settings = self.settings
        if not self.model_class.seeded:
            if settings.aspects not in (None, "none"):
                raise InputError(
                    f"The model {settings.model} takes no aspects. Leave them out, or choose another model."
                )
            return ChosenAspects({}, None, [])
        # A re-fit keeps the pack that was picked for it, so that its topics keep their ids.
        chosen = choose_aspects(settings.aspects or (previous.record.pack if previous else None), tokens)
        if settings.aspects or not isinstance(settings.topics, int) or settings.topics >= len(chosen.seeds):
            return chosen
        # Nobody asked for this pack, so it gives way to the number of topics.
        vocabulary = build_vocabulary(tokens, chosen.seeds)
        uses = np.bincount(
            vocabulary.seed_topic[encode(tokens, vocabulary, "clause").words] + 1, minlength=len(chosen.seeds) + 1
        )[1:]
        kept = np.argsort(-uses, kind="stable")[: settings.topics - settings.topics // 4]
        seeds = {name: words for k, (name, words) in enumerate(chosen.seeds.items()) if k in kept}
        note = f"With {settings.topics} topics there is room only for its most discussed aspects: {', '.join(seeds)}."
        return ChosenAspects(seeds, chosen.pack, [*chosen.notes, note])

    def _levels(self) -> Levels | None:
        """Of every review, with held-out ratings hidden. None if the fit has no ratings to explain."""
        if not self.settings.use_rating:
            return None
        known = np.where(self.has_words & ~self.held_out, self.ratings, np.nan)
        if self.scale is None or np.count_nonzero(~np.isnan(known)) < FEWEST_REVIEWS // 2:
            self.notes.append("Too few reviews have a rating, so the fit has topics and sentiment but no drivers.")
            return None
        levels = rating_levels(known, self.scale)
        if len(levels.stars) < 2:
            self.notes.append("All ratings are the same, so the fit has topics and sentiment but no drivers.")
            return None
        if levels.rounded:
            self.notes.append(
                f"{levels.rounded:,} ratings lie between two steps of the scale, and were put in the nearest of "
                f"{len(levels.stars)} ordered levels, halves up. Each level is worth the mean of its ratings."
            )
        return levels

    def _topic_counts(self) -> list[int]:
        asked, seeded = self.settings.topics, len(self.aspects.seeds)
        if asked == "auto":
            most = max(4, len(self.training_rows) // 20)
            return sorted({min(seeded + count, MAX_TOPICS) for count in TOPIC_COUNTS if count <= most})
        topics = asked or min(self.model_class.default_topics(seeded, len(self.training_rows)), MAX_TOPICS)
        if topics < seeded:
            raise InputError(
                f"The number of topics counts the seeded ones too, and there are {seeded} aspects. "
                f"Ask for at least {seeded} topics, or give fewer aspects."
            )
        return [topics]

    @cached_property
    def valence(self) -> tuple[Valence, ClauseScores]:
        """The sentiment model, and every clause's scores from a part of it that never saw the review's rating."""
        ratings = np.where(self.held_out | (self.levels is None), np.nan, self.ratings)
        return fit_valence(self.tokens, ratings, self.scale, self._hashes // HELD_OUT_ONE_IN)

    @cached_property
    def labelled(self) -> Labelled | None:
        """The labels, if any names one of the aspects."""
        if self.labels is None:
            return None
        named = np.array(
            [[aspect in given for aspect in self.aspects.seeds] for given in self.labels["aspects"].to_list()]
        )
        if not named.any():
            return None
        tokens = tokenise(self.labels["text"])
        running = np.append(0, np.cumsum(self.valence[0].score(tokens).polarity))
        return Labelled(
            encode(tokens, self.vocabulary, "sentence"), named, np.diff(running[tokens.review_clause_start])
        )

    def scores(self, rows: Array) -> ClauseScores:
        """The clause scores that go with `tokens.take(rows)`, for rising rows."""
        scores, start = self.valence[1], self.tokens.review_clause_start
        chosen = np.zeros(rows[-1] + 1 - rows[0], bool)
        chosen[rows - rows[0]] = True
        clauses = start[rows[0]] + np.flatnonzero(np.repeat(chosen, np.diff(start[rows[0] : rows[-1] + 2])))
        return ClauseScores(scores.sentiment[clauses], scores.polarity[clauses], scores.predicted[rows])

    def model(self, topics: int, rows: Array, near: Arrays | None = None) -> Model:
        """The sampler for these rows. `near` tells which topics only restate the verdict."""
        levels = self.levels and Levels(self.levels.index[rows], self.levels.stars, self.levels.rounded)
        problem = Problem(
            corpus=encode(self.tokens.take(rows), self.vocabulary, self.model_class.unit),
            topics=topics,
            settings=self.settings,
            seed_topic=self.vocabulary.seed_topic,
            levels=levels,
            aspects=tuple(self.aspects.seeds),
            table=self.table.drop("text")[rows],
            polarity=self.scores(rows).polarity,
            vocabulary=self.vocabulary,
            labelled=self.labelled,
            no_drivers=frozenset(self.restating(near) if near else ()),
        )
        return self.model_class(problem)

    def restating(self, parameters: Arrays) -> list[int]:
        found = restating_topics(self.vocabulary.terms, parameters["word_probabilities"])
        return [topic for topic in found if topic >= len(self.aspects.seeds)]

    def scorer(self, parameters: Arrays, topic_ids: tuple[str, ...] = ()) -> Scorer:
        return Scorer(self.settings.model, topic_ids, self.vocabulary, parameters, self.valence[0])

    def infer(self, parameters: Arrays, rows: Array) -> Inference:
        return self.scorer(parameters).infer(self.tokens.take(rows))[1]

    def rating_error(self, inference: Inference, rows: Array) -> float | None:
        if inference.predicted is None or np.isnan(self.ratings[rows]).all():
            return None
        return float(np.sqrt(np.nanmean((inference.predicted - self.ratings[rows]) ** 2)))

    def shown(self, model: Model, draws: Arrays) -> Array:
        """Which terms the verdict looks at: those with enough reviews behind them."""
        if "support" in draws:
            return np.asarray(draws["support"].mean(axis=(0, 1)) >= MIN_REVIEWS)
        return np.ones(len(model.terms()), bool)
