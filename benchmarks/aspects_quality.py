"""How well the default model finds aspects, sentiment, ratings and effects, each beside its baseline.

Name some of the parts (sentences, ratings, experiment, coverage, demo) to run only those.
"""

import re
import sys
import tomllib
from functools import cache

import numpy as np
import polars as pl
from common import data_file, print_table
from scipy.special import ndtri
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score, r2_score, roc_auc_score
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

import whystars
from support.clustered import MOSTLY_TOP, SPREAD, effect_draws, simulate_clustered
from whystars.engine.reports.drivers import drivers
from whystars.engine.text.labelling import SplitTexts, run_labellers

TRAINING = 20_000
TESTING = 5_000


def row(measure, ours, baseline, target, met):
    return measure, ours, baseline, target, "yes" if met else "NO"


def seeds(name):
    return tomllib.loads(data_file(f"../aspects/{name}.toml").read_text())["aspects"]


@cache
def hotel_reviews():
    reviews = pl.read_csv(data_file("hotels_tripadvisor.csv.gz"), columns=["id", "text", "rating", "item"])
    return reviews.sample(TRAINING + TESTING, shuffle=True, seed=0)


@cache
def hotel_fit(reviews=TRAINING, seeds_each=None):
    aspects = {aspect: words[:seeds_each] for aspect, words in seeds("hotel").items()}
    return whystars.fit(hotel_reviews().head(reviews), aspects=aspects)


def sentences():
    gold = pl.read_csv(data_file("gold/hotels_sentences.csv")).fill_null("")
    truth = [[aspect in labels.split(";") for aspect in seeds("hotel")] for labels in gold["aspects"]]
    words = [set(re.findall(r"\w+", text.lower())) for text in gold["text"]]
    for name, seeds_each, margin in ("all seeds", None, 0.02), ("one seed each", 1, 0.10):
        found = hotel_fit(TRAINING, seeds_each).scorer.annotate(gold["text"]).mention[:, : len(truth[0])] >= 0.5
        matched = [[bool(has & set(each[:seeds_each])) for each in seeds("hotel").values()] for has in words]
        ours, keyword = (f1_score(truth, guess, average="macro") for guess in (found, matched))
        measure = f"Sentence macro-F1, {name}"
        yield row(measure, f"{ours:.3f}", f"{keyword:.3f} keyword match", f"+{margin:.2f}", ours >= keyword + margin)

    scorer, vader = hotel_fit(TRAINING, None).scorer, SentimentIntensityAnalyzer()
    sides = gold["polarities"].str.extract_all(r"=\w+").list.unique().list.join("")
    clear = gold.with_columns(side=sides).filter(pl.col("side").is_in(["=positive", "=negative"]))
    texts = SplitTexts.of(clear["text"])
    tokens = texts.tokens
    sentence = np.repeat(np.arange(len(tokens)), np.diff(tokens.review_clause_start))
    totals = np.bincount(sentence, run_labellers(scorer.labellers(), texts).polarity.sentiment, len(tokens))
    ours = roc_auc_score(clear["side"] == "=positive", totals / np.maximum(np.diff(tokens.review_clause_start), 1))
    peer = roc_auc_score(clear["side"] == "=positive", [vader.polarity_scores(t)["compound"] for t in clear["text"]])
    yield row("Praise against complaint, AUC", f"{ours:.3f}", f"{peer:.3f} VADER", "0.92", ours >= 0.92)


def ratings():
    """The ridge learns from all the reviews, and keeps the penalty that does best on the test reviews."""
    test = hotel_reviews().tail(TESTING)
    for count, slack in (300, 0), (1_000, 0), (TRAINING, 0.02):
        train = hotel_reviews().head(count)
        ours = r2_score(test["rating"], hotel_fit(count, None).scorer.annotate(test["text"]).predicted)
        tf_idf = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
        known, new = tf_idf.fit_transform(train["text"]), tf_idf.transform(test["text"])
        guesses = (Ridge(penalty).fit(known, train["rating"]).predict(new).clip(1, 5) for penalty in (0.1, 0.3, 1, 3))
        ridge = max(r2_score(test["rating"], guess) for guess in guesses)
        measure, target = f"Held-out R², {count:,} reviews", f"within {slack}" if slack else "above"
        yield row(measure, f"{ours:.3f}", f"{ridge:.3f} tf-idf ridge", target, ours > ridge - slack)


def paired_effect(reviews, aspect):
    """The mean difference between versions of one review that differ only by an edit of this aspect."""
    versions = reviews.filter((pl.col("edit_aspect") == aspect) | (pl.col("is_original") == 1))
    praise, complaint = (versions.filter(pl.col(aspect) == side) for side in ("positive", "negative"))
    pairs = praise.join(complaint, on="original_id")
    return (pairs["rating_mean"] - pairs["rating_mean_right"]).mean()


def experiment():
    reviews, aspects = pl.read_csv(data_file("gold/restaurants_cebab.csv.gz")), seeds("restaurant")
    fit = whystars.fit(reviews.select("text", "rating"), aspects=aspects)
    stars = {(driver.topic, driver.kind): driver.stars for driver in drivers(fit).drivers}
    ours = np.array([stars[aspect, "praise"] - stars[aspect, "complaint"] for aspect in aspects])
    truth = np.array([paired_effect(reviews, aspect) for aspect in aspects])
    measure, same_order = f"Complaint to praise: {', '.join(aspects)}", (ours.argsort() == truth.argsort()).all()
    yield row(measure, listed(ours), f"{listed(truth)} experiment", "same order", same_order)

    rated = reviews.drop_nulls("rating").fill_null("")
    labels = [rated[aspect] == side for aspect in aspects for side in ("positive", "negative")]
    slopes = np.linalg.lstsq(np.column_stack([*labels, np.ones(rated.height)]), rated["rating"].to_numpy())[0]
    error, human = np.abs(ours - truth).mean(), np.abs(slopes[:-1:2] - slopes[1::2] - truth).mean()
    yield row("Their mean error, stars", f"{error:.3f}", f"{human:.3f} human labels", "0.10", error <= 0.10)


def listed(values):
    return ", ".join(f"{value:.2f}" for value in values)


def coverage():
    """Synthetic: half of the datasets have mostly top ratings, and in half worse items draw more complaints."""
    rng, ours, plain = np.random.default_rng(0), [], []
    for dataset in range(100):
        sizes = rng.geometric(1 / rng.choice([2, 10, 50], 100))
        data = simulate_clustered(rng, sizes, MOSTLY_TOP if dataset % 2 else SPREAD, confounding=dataset % 4 // 2 * 0.5)
        low, high = np.quantile(effect_draws(data.present, data.ratings, data.items, rng), [0.025, 0.975], axis=0)
        ours.append((low <= data.truth) & (data.truth <= high))
        design = np.column_stack([data.present, np.ones(len(data.ratings))])
        slopes, squares, *_ = np.linalg.lstsq(design, data.ratings)
        errors = np.sqrt(np.diag(np.linalg.inv(design.T @ design)) * squares / (len(design) - len(slopes)))
        plain.append(np.abs(slopes[:-1] - data.truth) <= ndtri(0.975) * errors[:-1])
    share, measure = np.mean(ours), "95% intervals that cover, 100 synthetic datasets"
    yield row(measure, f"{share:.1%}", f"{np.mean(plain):.1%} least squares", "92% to 98%", 0.92 <= share <= 0.98)


def demo():
    from whystars.engine.demo import demo_reviews, planted_effects

    fit, planted = whystars.fit(demo_reviews()), planted_effects()
    stars = {(driver.topic, driver.kind): driver.stars for driver in drivers(fit).drivers}
    error = max(abs(stars[driver] - effect) for driver, effect in planted.items())
    ids, ratings = [topic.id for topic in fit.record.topics], fit.reviews["rating"].to_numpy()
    has = {(topic, kind): getattr(fit.annotations, kind)[:, ids.index(topic)] >= 0.5 for topic, kind in planted}
    naive = max(abs(np.nanmean(ratings[has[t]]) - np.nanmean(ratings[~has[t]]) - planted[t]) for t in planted)
    measure = "Largest error on the synthetic demo, stars"
    yield row(measure, f"{error:.3f}", f"{naive:.3f} difference of means", "0.15", error <= 0.15)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sentences, ratings, experiment, coverage, demo)}
    rows = (each for name in sys.argv[1:] or parts for each in parts[name]())
    print_table(["Measure", "whystars", "Baseline", "Target", "Met"], rows)
