"""The proof harness. A model joins as a `Subject`, which describes it in plain NumPy and wires in its sampler.

Each proof returns `Evidence`. Its p-value comes from the Monte Carlo error and allows for every comparison made.
"""

import copy
import functools
import itertools
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from whystars.engine.kernels.tables import aligned
from whystars.engine.text.corpus import Corpus

FALSE_ALARM = 1e-4
"""The chance that a right sampler fails one proof, over the choice of seed."""
BATCHES = 40
CELLS = 24


class Subject(ABC):
    """A world is a namespace of one dataset and its hidden variables. `world.assignment` holds the discrete ones."""

    choices: int
    """Each entry of an assignment is a number below this."""
    block = 1
    """How many entries in a row the sampler draws at once."""

    @abstractmethod
    def draw_hidden(self, rng):
        """A world without data, from the prior."""

    @abstractmethod
    def draw_data(self, world, rng):
        """Replace the world's data, given the hidden variables that `read` keeps."""

    @abstractmethod
    def sampler(self, world):
        """The production model for the world's data, and a state that holds its hidden variables."""

    @abstractmethod
    def assignment(self, model, state):
        """The state's assignment, as the world numbers it."""

    def read(self, world, model, state):
        """Copy the hidden variables from the state to the world."""
        world.assignment = self.assignment(model, state)

    @abstractmethod
    def assign(self, world, model, state, rng):
        """The production step that draws the assignment, alone."""

    def scan(self, model):
        """The entries of the assignment that `assign` draws first, in order: two blocks at least."""
        return np.arange(2 * self.block)

    @abstractmethod
    def log_joint(self, world, assignment):
        """With the world's values of whatever `assign` conditions on."""

    @abstractmethod
    def log_marginal(self, world, assignment):
        """Of the assignment and the data, with every other variable integrated out."""

    @abstractmethod
    def statistics(self, world):
        """Numbers by name, with light tails. Those that tie hidden variables to data find the most faults."""

    def simulate(self, rng):
        world = self.draw_hidden(rng)
        self.draw_data(world, rng)
        return world


def broken(subject, damage):
    """The same subject, with `damage(model)` done to each of its production models."""

    def sampler(world):
        model, state = subject.sampler(world)
        damage(model)
        return model, state

    twin = copy.copy(subject)
    twin.sampler = sampler
    return twin


@dataclass(frozen=True)
class Evidence:
    p: float
    worst: str

    @property
    def holds(self):
        return self.p > FALSE_ALARM

    @property
    def refuted(self):
        return self.p < FALSE_ALARM**2


def weigh(p_values):
    """Bonferroni's bound over named p-values."""
    assert not np.isnan(list(p_values.values())).any(), p_values
    worst = min(p_values, key=p_values.get)
    return Evidence(min(1.0, p_values[worst] * len(p_values)), worst)


def conditionals(subject, runs=3000, seed=0):
    """From one state, the first two blocks that the sampler draws follow the conditionals of the log joint."""
    rng = np.random.default_rng(seed)
    values = np.array(list(itertools.product(range(subject.choices), repeat=subject.block)))

    def conditional(world, earlier):
        places = subject.scan(subject.sampler(world)[0])[: len(earlier) + subject.block]
        assignments = np.tile(world.assignment, (len(values), 1))
        assignments[:, places[: len(earlier)]], assignments[:, places[len(earlier) :]] = earlier, values
        return special.softmax([subject.log_joint(world, assignment) for assignment in assignments])

    # A conditional that is nearly certain would show little, so take the least certain of a few worlds.
    world = max([subject.simulate(rng) for _ in range(8)], key=lambda world: stats.entropy(conditional(world, [])))
    model, before = subject.sampler(world)
    drawn = np.empty((runs, 2), int)
    for run in range(runs):
        state = {name: aligned(value) for name, value in before.items()}
        subject.assign(world, model, state, rng)
        blocks = subject.assignment(model, state)[subject.scan(model)[: 2 * subject.block]].reshape(2, -1)
        drawn[run] = np.ravel_multi_index(blocks.T, [subject.choices] * subject.block)
    p_values = {"first block": _fit(drawn[:, 0], conditional(world, []))}
    firsts, counts = np.unique(drawn[:, 0], return_counts=True)
    for first in firsts[np.argsort(-counts)[:4]]:
        chances = conditional(world, values[first])
        p_values[f"second block after {values[first]}"] = _fit(drawn[drawn[:, 0] == first, 1], chances)
    return weigh(p_values)


def _cells(chances):
    """Each outcome's cell, and the cells' chances. Outcomes too rare for a cell share one with their like."""
    order = np.argsort(-chances, kind="stable")
    before = np.minimum(np.cumsum(chances[order]) - chances[order], 1 - 1e-9)
    cell = np.empty(len(chances), int)
    cell[order] = np.unique((before * CELLS).astype(int), return_inverse=True)[1]
    return cell, np.bincount(cell, chances)


def _fit(outcomes, chances):
    """Exact binomial tests of independent outcomes: each outcome alone, and in cells."""
    cell, shares = _cells(chances)
    seen = np.r_[np.bincount(outcomes, minlength=len(chances)), np.bincount(cell[outcomes], minlength=len(shares))]
    law = stats.binom(len(outcomes), np.minimum(np.r_[chances, shares], 1))
    return 2 * len(seen) * np.minimum(law.cdf(seen), law.sf(seen - 1)).min()


def enumeration(subject, sweeps=6000, seed=0):
    """A chain of whole sweeps visits every assignment of a tiny corpus as often as the exact posterior says."""
    rng = np.random.default_rng(seed)
    world = subject.simulate(rng)
    shape = [subject.choices] * len(world.assignment)
    logs = np.array([subject.log_marginal(world, np.array(assignment)) for assignment in np.ndindex(*shape)])
    model, state = subject.sampler(world)
    visits = np.empty((sweeps, len(shape)), int)
    for sweep in range(sweeps):
        model.sweep(state, rng)
        visits[sweep] = subject.assignment(model, state)
    visits = np.ravel_multi_index(visits.T, shape)
    if np.isinf(logs[visits]).any():
        return Evidence(0.0, "an impossible assignment")
    chances = special.softmax(logs)
    cell, _ = _cells(chances)
    features = {f"cell {number}": cell == number for number in range(cell.max() + 1)}
    features["log posterior"] = np.where(np.isinf(logs), 0, logs)
    p_values = {}
    for name, feature in features.items():
        # Batch means allow for autocorrelation. Independent draws set a floor, which a stuck chain cannot lower.
        mean, batches = chances @ feature, feature[visits].reshape(BATCHES, -1).mean(axis=1)
        variance = max(batches.var(ddof=1) / BATCHES, chances @ (feature - mean) ** 2 / sweeps)
        p_values[name] = 2 * stats.t.sf(abs(batches.mean() - mean) / np.sqrt(variance), BATCHES - 1)
    return weigh(p_values)


def geweke(subject, chains=250, steps=4, seed=0):
    """Alternating sweeps with fresh data leaves the joint distribution as it is (Geweke 2004).

    Each short chain begins at an exact draw from the prior, so no sweep may shift the mean of any statistic. The
    chains are independent, which leaves no autocorrelation to estimate.
    """
    rng = np.random.default_rng(seed)
    shifts = {}
    for chain in range(chains):
        world = subject.draw_hidden(rng)
        for _ in range(steps):
            subject.draw_data(world, rng)
            before = subject.statistics(world)
            model, state = subject.sampler(world)
            model.sweep(state, rng)
            subject.read(world, model, state)
            for name, value in subject.statistics(world).items():
                shifts.setdefault(name, np.zeros(chains))[chain] += value - before[name]
    if still := [name for name, shift in shifts.items() if np.abs(shift).max() < 1e-5]:
        return Evidence(0.0, f"{still[0]} never moves")
    return weigh({name: stats.ttest_1samp(shift, 0).pvalue for name, shift in shifts.items()})


@dataclass(frozen=True)
class Layout:
    """The shape of a corpus: so many units in each review, and `lengths` words in the units, over and over."""

    units: tuple[int, ...]
    lengths: tuple[int, ...]
    terms: int

    @functools.cached_property
    def review_of_unit(self):
        return np.repeat(np.arange(len(self.units)), self.units)

    @functools.cached_property
    def unit_of_token(self):
        return np.repeat(np.arange(sum(self.units)), np.resize(self.lengths, sum(self.units)))

    def corpus(self, words):
        units = np.arange(sum(self.units) + 1)
        starts = np.searchsorted(self.unit_of_token, units), np.r_[0, np.cumsum(self.units)]
        return Corpus(words.astype(np.int32), *starts, np.column_stack([units[:-1], units[1:]]), self.terms)


def categorical(chances, rng):
    """One draw from each row."""
    sums = chances.cumsum(axis=1)
    return (sums < rng.random((len(sums), 1)) * sums[:, -1:]).sum(axis=1)


def tally(rows, columns, shape):
    return np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape)


def log_polya(counts, prior):
    """The log probability of sequences with each row's counts, under a Dirichlet prior. A weight may be zero."""
    prior = np.broadcast_to(prior, counts.shape)
    if counts[prior == 0].any():
        return -np.inf
    used, totals = counts > 0, prior.sum(axis=1)
    cells = special.gammaln(counts[used] + prior[used]) - special.gammaln(prior[used])
    return cells.sum() - (special.gammaln(totals + counts.sum(axis=1)) - special.gammaln(totals)).sum()
