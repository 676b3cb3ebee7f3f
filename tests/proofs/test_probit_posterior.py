"""The joint step of coefficients, noise and cut points, with the latent ratings integrated out."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import special, stats

from support.proofs import geweke
from support.share_subjects import COEFFICIENT_SD, OUTER_CUTS
from whystars.engine.models import probit_posterior
from whystars.engine.models.probit_posterior import ProbitPosterior

REVIEWS, TOPICS = 60, 3


class ProbitSubject:
    """As much of a `Subject` as `geweke` needs. With `held`, shares are unsure and the curvature is the mode's."""

    def __init__(self, levels, held):
        rng = np.random.default_rng(0)
        self.levels, self.held, self.rated = levels, held, np.arange(REVIEWS) % 3 != 2
        self.shares = rng.dirichlet(np.full(TOPICS, 0.6), REVIEWS)
        self.spread = rng.uniform(0.05, 0.5, REVIEWS) * held

    def draw_hidden(self, rng):
        world = SimpleNamespace(coefficients=rng.normal(0, COEFFICIENT_SD, TOPICS), noise=1.0, cuts=np.array([0.4]))
        if self.levels > 2:
            world.noise = 1 / np.sqrt(rng.gamma(1))
            world.cuts = np.sort(np.r_[OUTER_CUTS, rng.uniform(*OUTER_CUTS, self.levels - 3)])
        return world

    def latent(self, world):
        """Its mean and deviation in each review, from the covariance matrix of a Dirichlet."""
        covariances = [(np.diag(m) - np.outer(m, m)) * s for m, s in zip(self.shares, self.spread, strict=True)]
        beta = world.coefficients
        return self.shares @ beta, np.sqrt(world.noise**2 + np.array(covariances) @ beta @ beta)

    def draw_data(self, world, rng):
        world.level = np.where(self.rated, np.searchsorted(world.cuts, rng.normal(*self.latent(world))), -1)

    def log_likelihood(self, world):
        (mean, deviation), edges = self.latent(world), np.r_[-np.inf, world.cuts, np.inf]
        below = [special.ndtr((edges[world.level + side] - mean) / deviation)[self.rated] for side in (0, 1)]
        return np.log(below[1] - below[0]).sum()

    def posterior(self, world):
        cuts = np.linspace(world.cuts[0], world.cuts[-1], self.levels - 1)
        return ProbitPosterior(self.shares, self.spread, world.level.astype(np.int32), cuts)

    def sampler(self, world):
        posterior = self.posterior(world)
        if self.held:
            posterior.fix_curvature(posterior.mode())

        def sweep(state, rng):
            for _ in range(6):
                state["point"] = posterior.step(state["point"], rng)

        state = {"point": posterior.at(posterior.position(vars(world)))}
        return SimpleNamespace(sweep=sweep, values=posterior.values), state

    def read(self, world, model, state):
        vars(world).update(model.values(state["point"].position))

    def statistics(self, world):
        found = {
            "likelihood": self.log_likelihood(world),
            "coefficients": world.coefficients.sum(),
            "size of coefficients": np.log((world.coefficients**2).sum()),
        }
        if self.levels > 2:
            found["noise"] = np.log(world.noise)
        if self.levels > 3:
            found |= {"cuts": world.cuts.sum(), "gaps of cuts": np.sqrt(np.diff(world.cuts)).sum()}
        return found


@pytest.mark.parametrize("levels", [2, 3, 5])
def test_the_density_and_its_gradient_follow_from_the_log_joint(levels, monkeypatch):
    monkeypatch.setattr(probit_posterior, "CHUNK_REVIEWS", 25)
    subject, rng = ProbitSubject(levels, held=True), np.random.default_rng(1)
    world = subject.draw_hidden(rng)
    subject.draw_data(world, rng)
    posterior = subject.posterior(world)

    def log_joint(position):
        at = SimpleNamespace(**posterior.values(position), level=world.level)
        # σ² is the Jacobian of log σ, but for a constant.
        noise = stats.invgamma.logpdf(at.noise**2, 1) + np.log(at.noise**2)
        return subject.log_likelihood(at) + stats.norm.logpdf(at.coefficients, scale=COEFFICIENT_SD).sum() + noise

    here, mode = posterior.at(posterior.position(vars(world))), posterior.mode()
    gain = log_joint(mode.position) - log_joint(here.position)
    assert gain > 0
    assert mode.log_density - here.log_density == pytest.approx(gain, abs=1e-4)
    steps = 1e-5 * np.eye(len(here.position))
    slopes = [(log_joint(here.position + step) - log_joint(here.position - step)) / 2e-5 for step in steps]
    assert here.gradient == pytest.approx(slopes, abs=1e-3)


@pytest.mark.parametrize(("levels", "held"), [(2, False), (5, False), (5, True)])
def test_geweke(levels, held):
    assert geweke(ProbitSubject(levels, held), chains=200, steps=1).holds


def test_geweke_refutes_a_step_that_takes_its_proposal_for_symmetric(monkeypatch):
    monkeypatch.setattr(probit_posterior, "log_proposal", lambda *given: 0.0)
    assert geweke(ProbitSubject(5, held=False), chains=300, steps=1).refuted
