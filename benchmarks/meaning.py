"""How well the default model finds complaints and praise, beside the same fit from words alone.

Name some of the parts (restaurants, hotels, courses) to run only those. Settings were chosen on one half of each gold
file's reviews, so the figures are given for the other half too.
"""

import sys
import tomllib
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl
from aspects_quality import hotel_reviews, paired_effect
from common import data_file, print_table

import whystars

SEEDS = 0, 1, 2
COURSE_ASPECTS = {
    "assignments": {"about": "The assignments, quizzes, exams and projects, and how they are graded."},
    "material": {"about": "The course materials: readings, slides, notes and other resources."},
    "presentation": {"about": "How the lectures and videos are presented and explained."},
    "teachers": {"about": "The instructor, professor or teaching staff."},
}
RESTAURANT_TOPICS = {
    "food": ["food", "drinks"],
    "service": ["service", "wait"],
    "ambience": ["ambiance", "noise"],
    "value": ["value"],
}
SIDES = {
    "mention": ["positive", "negative", "mixed", "neutral"],
    "complaint": ["negative", "mixed"],
    "praise": ["positive", "mixed"],
}


def read_gold(name):
    """With a column that marks the half on which no setting was chosen."""
    gold = pl.read_csv(data_file(f"gold/{name}"), infer_schema=False).fill_null("")
    if "review_id" in gold.columns:
        return gold.with_columns(
            unseen=pl.Series([zlib.crc32(review.encode()) % 2 == 1 for review in gold["review_id"]])
        )
    return gold.with_columns(unseen=pl.col("sentence").cast(int) % 2 == 1)


def aspects_file(name):
    return tomllib.loads(data_file(f"../aspects/{name}.toml").read_text())["aspects"]


def matches(fit, gold, topics):
    """By side, the (sentences, aspects) labels that people gave and that the fit gives."""
    found, ids, given = fit.scorer.annotate(gold["text"]), fit.scorer.topic_ids, gold["polarities"].str.split(";")
    return {
        side: (
            np.array([[any(f"{name}={word}" in one for word in words) for name in topics] for one in given.to_list()]),
            np.column_stack(
                [(getattr(found, side)[:, list(map(ids.index, own))] >= 0.5).any(1) for own in topics.values()]
            ),
        )
        for side, words in SIDES.items()
    }


def f1(truth, found, rows, axis=None):
    """Micro-averaged, or with axis 0 macro-averaged."""
    truth, found = truth[rows], found[rows]
    return np.mean(2 * (truth & found).sum(axis) / np.maximum(truth.sum(axis) + found.sum(axis), 1))


def halves(gold):
    return [np.ones(gold.height, bool), gold["unseen"].to_numpy()]


def sentence_figures(fit, name, topics):
    gold = read_gold(f"{name}_sentences.csv")
    labels = matches(fit, gold, topics)
    yield f"{name}: complaint F1", [f1(*labels["complaint"], rows) for rows in halves(gold)]
    truth, found = labels["complaint"]
    yield f"{name}: complaint recall", [found[rows][truth[rows]].mean() for rows in halves(gold)]
    yield f"{name}: praise F1", [f1(*labels["praise"], rows) for rows in halves(gold)]
    yield f"{name}: aspect macro-F1", [f1(*labels["mention"], rows, axis=0) for rows in halves(gold)]


def restaurants(**settings):
    reviews = pl.read_csv(data_file("gold/restaurants_cebab.csv.gz"))
    fit = whystars.fit(reviews.select("text", "rating"), aspects="restaurants", **settings)
    yield from sentence_figures(fit, "restaurants", RESTAURANT_TOPICS)
    aspects = aspects_file("restaurant")
    fit = whystars.fit(reviews.select("text", "rating"), aspects=aspects, **settings)
    stars = {(driver.topic, driver.kind): driver.stars for driver in whystars.drivers(fit).drivers}
    errors = [
        stars[aspect, "praise"] - stars[aspect, "complaint"] - paired_effect(reviews, aspect) for aspect in aspects
    ]
    yield "Mean error against CEBaB's experiment, stars", [np.abs(errors).mean()]


def hotels(**settings):
    aspects = aspects_file("hotel")
    fit, topics = whystars.fit(hotel_reviews().head(3000), aspects=aspects, **settings), {one: [one] for one in aspects}
    yield from sentence_figures(fit, "hotels", topics)

    gold = read_gold("hotels_languages.csv.gz")
    labels, languages = matches(fit, gold, topics)["complaint"], gold["language"].to_numpy()
    scores = {one: [f1(*labels, rows & (languages == one)) for rows in halves(gold)] for one in sorted(set(languages))}
    yield "languages: complaint F1 in English", (english := np.array(scores.pop("en")))
    yield "languages: mean of the ten others, over English", np.mean(list(scores.values()), axis=0) / english
    for language, values in scores.items():
        yield f"languages: {language}, over English", values / english

    hard = pl.read_csv(Path(__file__).with_name("hard_polarity.csv"))
    tokens, found = fit.scorer.read(hard["text"])
    signs = np.sign(np.add.reduceat(found.polarity.sign.astype(int), tokens.review_clause_start[:-1]))
    truth = hard["polarity"].replace_strict({"complaint": -1, "neither": 0, "praise": 1}).to_numpy()
    yield "Polarity of 200 hard model-written sentences", [None, (signs == truth).mean()]


def courses(**settings):
    fit = whystars.fit(read_gold("courses_sentences.csv").select("text"), aspects=COURSE_ASPECTS, **settings)
    yield from sentence_figures(fit, "courses", {one: [one] for one in COURSE_ASPECTS})


def mean_figures(part, encoder):
    runs = defaultdict(list)
    for seed in SEEDS:
        for measure, values in part(encoder=encoder, seed=seed):
            runs[measure].append([*values, None][:2])
    return {
        measure: ["" if np.isnan(mean) else f"{mean:.3f}" for mean in np.array(values, float).mean(axis=0)]
        for measure, values in runs.items()
    }


def rows(part):
    default, words_alone = mean_figures(part, None), mean_figures(part, "none")
    return ([measure, *default[measure], *words_alone[measure]] for measure in default)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (restaurants, hotels, courses)}
    header = ["Measure", "Default", "on the unseen half", "`--encoder none`", "on the unseen half"]
    print_table(header, (row for name in sys.argv[1:] or parts for row in rows(parts[name])))
