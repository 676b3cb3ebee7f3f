"""Büschken and Allenby's (2016) simulations, and their comparison of models on real hotel reviews."""

import argparse
import itertools
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from common import print_table
from peers import first_reviews
from scipy.optimize import linear_sum_assignment
from threadpoolctl import threadpool_limits

import whystars
from support.proofs import tally
from support.simulated import STICKINESS, TERMS, constant_stickiness, simulate
from whystars.engine.core.arrays import Arrays
from whystars.engine.core.machine import usable_cores
from whystars.engine.models.base import Model
from whystars.engine.models.share_regression import draw_linear_model
from whystars.engine.models.stickiness import stickiness_table
from whystars.engine.models.word_topics import word_units
from whystars.engine.sampling.alignment import match_topics
from whystars.engine.text.tokens import tokenise

PAPER_RECOVERY = {
    (1, 100): (0.997, 0.940, 0.209, 0.026),
    (1, 1000): (0.974, 0.921, 0.205, 0.033),
    (1, 2000): (0.950, 0.892, 0.199, 0.054),
    (2, 100): (0.998, 0.886, 0.201, 0.016),
    (2, 1000): (0.975, 0.860, 0.193, 0.027),
    (2, 2000): (0.949, 0.803, 0.187, 0.063),
    (4, 100): (0.997, 0.792, 0.199, 0.014),
    (4, 1000): (0.974, 0.747, 0.213, 0.023),
    (4, 2000): (0.951, 0.690, 0.195, 0.039),
}
"""Table A.2, by αT and βV: the correlations with Φ and Θ, σ², and the mean absolute error of Ψ."""
PAPER_PSEUDO_R2 = {"lda": 0.488, "sentence-lda": 0.663, "sticky-lda": 0.634}
"""Table 4, upscale hotels, 10 topics."""


def posterior(model: Model, starts: int, start_sweeps: int, sweeps: int) -> Iterator[Arrays]:
    """Go on from the best of some starts, as a fit does, and yield the state after each sweep of the second half."""
    rng, states = np.random.default_rng(0), []
    for _ in range(starts):
        states.append(model.start(rng))
        for _ in range(start_sweeps):
            model.sweep(states[-1], rng)

    def likelihood(state: Arrays) -> float:
        parameters = model.parameters(state)
        return model.infer(model.given.corpus, parameters, model.inference_tables(parameters)).log_likelihood.sum()

    state = max(states, key=likelihood)
    for sweep in range(sweeps):
        model.sweep(state, rng)
        if sweep >= sweeps // 2:
            yield state


def contrast(_: argparse.Namespace, __: ThreadPoolExecutor) -> None:
    print("Appendix A.3: known shares and a continuous response\n")
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.full(3, 0.5), 2000)
    response = rng.normal(1 + shares @ [-1, 1, 2], np.sqrt(0.1))
    sums, noise, draws = (shares.T @ shares, shares.T @ response, response @ response, len(response)), 1.0, []
    for _ in range(2100):
        coefficients, noise = draw_linear_model(*sums, noise, rng)
        draws.append((coefficients[0] - coefficients[2], noise**2))
    means, spreads = np.mean(draws[100:], axis=0), np.std(draws[100:], axis=0)
    found = [f"{mean:.3f} ({spread:.3f})" for mean, spread in zip(means, spreads, strict=True)]
    rows = [["β₁ − β₃", "−3", found[0], "−2.996 (0.09)"], ["σ²", 0.1, found[1], "not given"]]
    print_table(["", "Truth", "Posterior mean (SD)", "Paper"], rows)


def hit_rates(options: argparse.Namespace, pool: ThreadPoolExecutor) -> None:
    print("Appendix A.4: the share of words given their true topic\n")

    def row(setting: tuple) -> list[object]:
        beta, sentences, words = setting
        truth, rates = simulate(2500, 8, 2 / 8, beta / TERMS, sentences, words), []
        for name in ("lda", "sentence-lda"):
            model, hits = truth.model(name), np.zeros((8, 8))
            for state in itertools.islice(posterior(model, 4, 25 * options.effort, 100 * options.effort), 0, None, 10):
                if name == "lda":
                    hits += tally(truth.token_topic[model.tokens.order], state["topic"], hits.shape)
                else:
                    hits += tally(
                        truth.token_topic, state["topic"].repeat(np.diff(truth.corpus.unit_start)), hits.shape
                    )
            rates.append(hits[linear_sum_assignment(hits, maximize=True)].sum() / hits.sum())
        return [beta, "{}–{}".format(*sentences), "{}–{}".format(*words), *(f"{rate:.3f}" for rate in rates)]

    settings = itertools.product((2000, 100), ((4, 10), (18, 36)), ((2, 6), (12, 18)))
    print_table(["βV", "Sentences", "Words", "`lda`", "`sentence-lda`"], pool.map(row, settings))


def recovery(options: argparse.Namespace, pool: ThreadPoolExecutor) -> None:
    print(f"Table A.2: `sticky-lda`, the mean of {options.datasets} dataset(s), with the paper's in brackets\n")

    def measure(alpha: int, beta: int, seed: int) -> list[float]:
        truth = simulate(2000, 4, alpha / 4, beta / TERMS, stickiness=constant_stickiness, seed=seed)
        model = truth.model("sticky-lda")
        draws = [
            (model.word_probabilities(state), state["shares"][:, :4].copy(), state["noise"] ** 2, state["stickiness"])
            for state in posterior(model, 2, 0, 300 * options.effort)
        ]
        words, shares, variance, stickiness = (np.mean(values, axis=0) for values in zip(*draws, strict=True))
        order = match_topics(truth.word_probabilities, words)[0]
        return [
            np.corrcoef(words[:, order].ravel(), truth.word_probabilities.ravel())[0, 1],
            np.corrcoef(shares[:, order].ravel(), truth.shares.ravel())[0, 1],
            variance,
            np.abs(stickiness[order] - STICKINESS).mean(),
        ]

    def row(cell: tuple[int, int]) -> list[object]:
        means = np.mean([measure(*cell, seed) for seed in range(options.datasets)], axis=0)
        return [*cell, *(f"{own:.3f} ({paper:.3f})" for own, paper in zip(means, PAPER_RECOVERY[cell], strict=True))]

    header = ["αT", "βV", "Correlation with Φ", "Correlation with Θ", "σ² (truth 0.2)", "Mean absolute error of Ψ"]
    print_table(header, pool.map(row, PAPER_RECOVERY))


def topic_count(_: argparse.Namespace, __: ThreadPoolExecutor) -> None:
    print("Table A.3: `sticky-lda --topics auto` on the text of 1,500 reviews with four true topics\n")
    truth = simulate(1500, 4, 1 / 4, 100 / TERMS, stickiness=constant_stickiness)
    record = whystars.fit(truth.table(), model="sticky-lda", topics="auto").record
    rows = [
        [point.topics, f"{point.word_log_likelihood:.4f}", f"{point.standard_error:.4f}", f"{point.rmse:.3f}"]
        for point in record.topic_curve
    ]
    print_table(["Topics", "Held-out log likelihood per word", "Standard error of its gap to the best", "RMSE"], rows)
    print(f"Chosen: {len(record.topics)} topics. Verdict: {record.verdict.level}.", *record.verdict.reasons, "\n")


def particle_likelihood(fit: whystars.Fit, particles: int = 64) -> float:
    """The held-out log likelihood per word by a particle filter.

    A fit's own figure puts expected counts in the place of the shares' distribution. This estimate, which rises to the
    exact value as the particles grow, shows whether that decides the comparison.
    """
    corpus, parameters = (
        fit.scorer.topic_model.infer(tokenise(fit.reviews.filter("held_out")["text"]))[0],
        fit.scorer.parameters,
    )
    corpus = word_units(corpus) if fit.record.settings.model == "lda" else corpus
    logs = np.add.reduceat(np.log(parameters["word_probabilities"])[corpus.words], corpus.unit_start[:-1])
    result, rng = logs.max(axis=1).sum(), np.random.default_rng(0)
    likelihood, lengths = np.exp(logs - logs.max(axis=1, keepdims=True)), np.diff(corpus.review_start)
    sticky, topics, each = fit.record.settings.model == "sticky-lda", logs.shape[1], np.arange(particles)
    psi = stickiness_table(parameters, lengths) if sticky else np.zeros((len(lengths), topics))
    for review, units in enumerate(np.split(likelihood, corpus.review_start[1:-1])):
        counts = np.tile(parameters["share_prior"], (particles, 1))
        topic, stay, weights = np.zeros(particles, int), np.zeros(particles), np.empty((particles, topics + 1))
        for unit in units:
            weights[:, :-1] = counts * unit * ((1 - stay) / counts.sum(axis=1))[:, None]
            weights[:, -1] = stay * unit[topic]
            sums = weights.cumsum()
            result += np.log(sums[-1] / particles)
            parent, drawn = np.divmod(sums.searchsorted((each + rng.random()) * sums[-1] / particles), topics + 1)
            counts, topic = counts[parent], np.where(drawn < topics, drawn, topic[parent])
            counts[each, topic] += drawn < topics
            stay = psi[review, topic]
    return result / len(corpus.words)


def comparison(options: argparse.Namespace, _: ThreadPoolExecutor) -> None:
    print("Tables 3 and 4: 5,000 TripAdvisor reviews, 10 topics, `--preset paper`\n")
    reviews = first_reviews("hotels_tripadvisor.csv.gz", 5000)

    def row(name: str, stickiness: str) -> list[object]:
        settings = {"topics": 10, "preset": "paper", "chains": 2, "sweeps": 400 * options.effort}
        fit = whystars.fit(reviews, model=name, stickiness=stickiness, **settings)
        details, holdout = fit.record.details, fit.record.holdout
        return [
            f"`{name}`" + ", by length" * (stickiness == "length"),
            f"{fit.draws['log_likelihood'].mean():.3f}",
            f"{holdout.word_log_likelihood:.3f}",
            f"{particle_likelihood(fit):.3f}",
            f"{details['in_sample_pseudo_r2']:.3f} ({PAPER_PSEUDO_R2[name]})",
            f"{holdout.r2:.3f}",
            f"{details['mean_stickiness']:.2f}" if "mean_stickiness" in details else "",
        ]

    header = ["Model", "In-sample words", "Held-out words", "By particles"]
    header += ["In-sample pseudo-R² (paper)", "Held-out R²", "Mean ψ"]
    models = [(name, "constant") for name in PAPER_PSEUDO_R2] + [("sticky-lda", "length")]
    print_table(header, itertools.starmap(row, models))


PARTS = {part.__name__: part for part in (contrast, hit_rates, recovery, topic_count, comparison)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", action="append", choices=PARTS, help="run only this part")
    parser.add_argument("--datasets", type=int, default=1, help="simulated per cell of table A.2; the paper has 100")
    parser.add_argument("--effort", type=int, default=1, help="run so many times the sweeps")
    arguments = parser.parse_args()
    with threadpool_limits(1), ThreadPoolExecutor(usable_cores()) as threads:
        for name in arguments.part or PARTS:
            PARTS[name](arguments, threads)
