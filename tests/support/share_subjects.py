"""Büschken and Allenby's models as subjects of the proof harness, written from the paper and not from the engine."""

import functools
from types import SimpleNamespace

import numpy as np
from scipy import special, stats

from support.proofs import Subject, categorical, log_polya, tally
from whystars import FitSettings
from whystars.engine.core.levels import Levels
from whystars.engine.kernels.tables import as_lane_table
from whystars.engine.models.assignments import assigned
from whystars.engine.models.base import ModelInput
from whystars.engine.models.sentence_lda import SentenceLda
from whystars.engine.models.share_regression import ShareRegression

COEFFICIENT_SD = np.sqrt(10)
OUTER_CUTS = -2.0, 2.5


class SentenceSubject(Subject):
    """θ ~ Dirichlet(α), φ ~ Dirichlet(β), a topic per sentence, and an ordinal probit of so many levels, if any.

    Every third review is unrated.
    """

    model_class = SentenceLda

    def __init__(self, layout, topics, levels=0, alpha=0.6, beta=0.5, **settings):
        self.layout, self.topics, self.choices, self.levels = layout, topics, topics, levels
        self.alpha, self.beta, self.reviews = alpha, beta, len(layout.units)
        self.settings = FitSettings(share_prior=alpha, word_prior=beta, **settings)
        self.rated = np.arange(self.reviews) % 3 != 2
        self.review_of = layout.review_of_unit

    def token_topics(self, assignment):
        return assignment[self.layout.unit_of_token]

    def review_counts(self, assignment):
        """(reviews, topics): the draws from each review's θ."""
        return tally(self.review_of, assignment, (self.reviews, self.topics))

    def draw_assignment(self, world, rng):
        return categorical(world.shares[self.review_of], rng)

    def draw_hidden(self, rng):
        world = SimpleNamespace(shares=rng.dirichlet(np.full(self.topics, self.alpha), self.reviews))
        world.assignment = self.draw_assignment(world, rng)
        world.coefficients = rng.normal(0, COEFFICIENT_SD, self.topics)
        world.noise, world.cuts = 1.0, np.array([0.4])
        if self.levels > 2:
            world.noise = 1 / np.sqrt(rng.gamma(1))
            world.cuts = np.sort(np.r_[OUTER_CUTS, rng.uniform(*OUTER_CUTS, self.levels - 3)])
        return world

    def draw_data(self, world, rng):
        world.phi = rng.dirichlet(np.full(self.layout.terms, self.beta), self.topics)
        world.words = categorical(world.phi[self.token_topics(world.assignment)], rng)
        world.latent = rng.normal(world.shares @ world.coefficients, world.noise) * self.rated
        world.level = np.where(self.rated, np.searchsorted(world.cuts, world.latent), -1).astype(np.int32)

    def sampler(self, world):
        levels = Levels(world.level, np.arange(self.levels) + 1.0, 0) if self.levels else None
        corpus, unseeded = self.layout.corpus(world.words), np.full(self.layout.terms, -1)
        model = self.model_class(ModelInput(corpus, self.topics, self.settings, unseeded, levels))
        state = self.topic_state(world, model) | {"shares": as_lane_table(world.shares)}
        if self.levels:
            # A fit takes its outer cut points from the ratings. Here the ratings come from them.
            cuts = np.linspace(world.cuts[0], world.cuts[-1], self.levels - 1)
            model.regression = ShareRegression(levels, self.topics, cuts, leaps=0.5)
            state |= {name: np.array(getattr(world, name)) for name in ("coefficients", "noise", "cuts")}
            state["latent"] = world.latent.astype(np.float32)
        return model, state

    def topic_state(self, world, model):
        state = assigned(model.given.corpus, world.assignment, self.topics)
        return state | {"topic_total": state["word_topic"].sum(axis=0, dtype=np.int32)}

    def assignment(self, model, state):
        return state["topic"].astype(int)

    def read(self, world, model, state):
        super().read(world, model, state)
        assert (self.word_counts(world, world.assignment) == state["word_topic"][:, : self.topics].T).all()
        world.shares = state["shares"][:, : self.topics].astype(float)
        if self.levels:
            for name in ("coefficients", "noise", "cuts", "latent"):
                setattr(world, name, state[name].astype(float))

    def assign(self, world, model, state, rng):
        """θ is drawn after the topics, so a whole sweep serves."""
        model.sweep(state, rng)

    def scan(self, model):
        return model.batches.unit

    def word_counts(self, world, assignment):
        return tally(self.token_topics(assignment), world.words, (self.topics, self.layout.terms))

    def log_words(self, world, assignment):
        return log_polya(self.word_counts(world, assignment), self.beta)

    def log_joint(self, world, assignment):
        return self.log_words(world, assignment) + special.xlogy(self.review_counts(assignment), world.shares).sum()

    def log_marginal(self, world, assignment):
        counts = self.review_counts(assignment)
        return self.log_words(world, assignment) + log_polya(counts, self.alpha) + self.log_ratings(world, counts)

    def log_ratings(self, world, counts):
        """With θ and the coefficients integrated out by quadrature, for two topics and two levels."""
        if not self.levels:
            return 0.0
        assert self.topics == self.levels == 2
        likelihood = np.outer(*[stats.norm.pdf(GRID, scale=COEFFICIENT_SD)] * 2)
        for review in np.flatnonzero(self.rated):
            above = _chance_above(*(counts[review] + self.alpha), world.cuts[0])
            likelihood *= above if world.level[review] else 1 - above
        return np.log(likelihood.sum())

    def statistics(self, world):
        counts = self.review_counts(world.assignment)
        found = {
            "words": self.log_words(world, world.assignment),
            "topics": log_polya(counts, self.alpha),
            "first topic": counts[:, 0].sum(),
            "last topic": counts[:, -1].sum(),
        }
        return found | self.share_statistics(world, counts) | self.rating_statistics(world)

    def share_statistics(self, world, counts):
        return {"shares": np.sqrt(world.shares).sum(), "shares of topics": (counts * world.shares).sum()}

    def rating_statistics(self, world):
        if not self.levels:
            return {}
        mean, level = (world.shares @ world.coefficients)[self.rated], world.level[self.rated]
        edges, latent = np.r_[-np.inf, world.cuts, np.inf], world.latent[self.rated]
        assert ((edges[level] - 1e-3 <= latent) & (latent <= edges[level + 1] + 1e-3)).all()
        errors = (latent - mean) / world.noise
        below = [special.ndtr((edges[level + side] - mean) / world.noise) for side in (0, 1)]
        found = {
            "coefficients": world.coefficients.sum(),
            "size of coefficients": np.log((world.coefficients**2).sum()),
            "errors": errors.sum(),
            "squared errors": (errors**2).sum(),
            "errors by mean": errors @ np.tanh(mean - mean.mean()),
            "chance of levels": (below[1] - below[0]).sum(),
        }
        if self.levels > 2:
            found["noise"] = np.log(world.noise)
        if self.levels > 3:
            found |= {"cuts": world.cuts.sum(), "gaps of cuts": np.sqrt(np.diff(world.cuts)).sum()}
        return found


GRID = np.linspace(-16, 16, 65)


@functools.cache
def _chance_above(first, second, cut):
    """P(τ > cut) on a grid of the two coefficients, when θ ~ Beta(first, second) and σ = 1."""
    nodes, weights = special.roots_jacobi(30, second - 1, first - 1)
    share = (nodes + 1) / 2
    return special.ndtr(GRID[:, None, None] * share + GRID[:, None] * (1 - share) - cut) @ weights / weights.sum()
