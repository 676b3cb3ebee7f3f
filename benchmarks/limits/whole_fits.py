"""The time of `whystars fit` beside its peers, and what learning from a sample costs in accuracy."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import fits
import numpy as np
import polars as pl
from common import data_file, print_table

import whystars
from whystars.engine.core.settings import DEFAULT_ENCODER, NO_ENCODER
from whystars.engine.text.tokens import tokenise

SMALL, LONG, SEEDS = "hotels_us.csv.gz", "hotels_tripadvisor.csv.gz", (1, 2, 3)


def timed(name, runs, peers):
    middle, worst = np.median([run.seconds for run in runs]), max(run.seconds for run in runs)
    ratios = "; ".join(f"{seconds / middle:.1f}× and {seconds / worst:.1f}× {peer}" for peer, seconds in peers.items())
    trusted, memory = sum(run.trusted for run in runs), max(run.gigabytes for run in runs)
    return name, f"{middle:.0f}, {worst:.0f}", f"{memory:.1f}", f"{trusted} of {len(runs)}", ratios


def print_times(rows):
    print_table(["Fit", "Seconds: median, worst", "GB", "Trusted", "Sooner: median and worst"], rows)


def sentences_of(texts):
    tokens = tokenise(texts)
    first_clauses = tokens.sentence_start[:-1]
    start, stop = tokens.sentence_spans(first_clauses).T
    return texts.gather(tokens.clause_review[first_clauses]).str.slice(pl.Series(start), pl.Series(stop - start))


def small(folder, options):
    runs = [fits.fitted(data_file(SMALL), folder, "--seed", seed) for seed in SEEDS]
    sentences = sentences_of(whystars.read_reviews(data_file(SMALL)).table["text"]).to_list()
    command = [options.peer_python, Path(__file__).with_name("embedding_peers.py"), DEFAULT_ENCODER]
    peers = json.loads(subprocess.check_output(command, input=json.dumps(sentences), text=True))
    print_times([timed("10,000 US hotel reviews", runs, peers)])
    print(f"Seconds of the peers on {len(sentences):,} sentences: {peers}\n")


def aspect_figures(run, field):
    aspects = {topic["id"] for topic in run.summary["topics"] if topic["seeds"] or topic["about"]}
    complaints = [one for one in run.summary["drivers"] if one["kind"] == "complaint" and one["topic"] in aspects]
    return {one["topic"]: one[field] for one in complaints}


def mean_gap(runs, other, field):
    theirs = aspect_figures(other, field)
    ours = [aspect_figures(run, field) for run in runs]
    return np.mean([abs(one[topic] - theirs[topic]) for one in ours for topic in one.keys() & theirs.keys()])


def accuracy(name, runs, whole):
    def figure(key):
        return f"{np.mean([run.summary['holdout'][key] for run in runs]):.3f}, {whole.summary['holdout'][key]:.3f}"

    def gaps(field):
        return f"{mean_gap(runs, whole, field):.3f} ({mean_gap(runs[1:], runs[0], field):.3f})"

    return name, figure("r2"), figure("topics_r2"), gaps("stars"), gaps("reach"), whole


def long(folder, options):
    peer, times, costs = {"tomotopy": fits.tomotopy_seconds(LONG)}, [], []
    for name, encoder in (("Default", DEFAULT_ENCODER), ("`--encoder none`", NO_ENCODER)):
        runs = [fits.fitted(data_file(LONG), folder, "--encoder", encoder, "--seed", seed) for seed in SEEDS]
        whole = fits.fitted(data_file(LONG), folder, "--encoder", encoder, "--seed", SEEDS[0], "--sample", "all")
        times.append(timed(f"100,000 TripAdvisor reviews: {name}", runs, peer))
        costs.append(accuracy(name, runs, whole))
    print_times(times)
    print(f"Seconds of 1,000 sweeps of tomotopy, extrapolated: {peer['tomotopy']:.0f}\n")
    header = ["Fit", "R²: sample, all", "`topics_r2`", "Gap in stars (between seeds)", "Gap in reach", "`--sample all`"]
    print_table(header, costs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["small", "long"])
    parser.add_argument("--peer-python", default=sys.executable, help="one that has bertopic and sentence-transformers")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        {"small": small, "long": long}[chosen.part](Path(scratch), chosen)
