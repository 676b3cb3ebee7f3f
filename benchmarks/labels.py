"""What labelled sentences add to `aspects`, beside a tf-idf classifier trained on the same labels."""

import argparse

import numpy as np
import polars as pl
from common import data_file, print_table
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegressionCV

import whystars
from whystars.engine.fitting.run import FitRun
from whystars.engine.gold.gold_sets import aspect_names
from whystars.engine.sampling.loop import MemoryCheckpoints
from whystars.engine.stats.scores import count, indicators
from whystars.engine.text.aspects import read_aspects


def split(gold, labelled, seed):
    """The first `labelled` sentences of the shuffled reviews, and the sentences of all other reviews."""
    order = gold["review"].unique(maintain_order=True).shuffle(seed).to_frame()
    train = order.join(gold, "review", maintain_order="left_right").head(labelled)
    return train, gold.join(train, "review", "anti", maintain_order="left")


def tfidf_f1(train, test, names, ngrams):
    """Class-weighted logistic regression, with each aspect's penalty chosen by cross-validated F1."""
    vectorizer = TfidfVectorizer(ngram_range=(1, ngrams), sublinear_tf=True)
    known, unknown = vectorizer.fit_transform(train["text"].to_list()), vectorizer.transform(test["text"].to_list())
    model = LogisticRegressionCV(
        Cs=[1, 4, 16], cv=3, scoring="f1", class_weight="balanced", l1_ratios=[0], use_legacy_attributes=False
    )
    found = [model.fit(known, column).predict(unknown) for column in (indicators(train["aspects"], names) > 0).T]
    return count(indicators(test["aspects"], names) > 0, np.column_stack(found)).f1.mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reviews", type=int, default=20_000)
    parser.add_argument("--labelled", type=int, default=2000)
    parser.add_argument("--splits", type=int, default=3, help="How many random choices of the labelled reviews.")
    arguments = parser.parse_args()
    table = pl.read_csv(data_file("hotels_tripadvisor.csv.gz"), columns=["id", "text", "rating"])
    reviews = whystars.read_reviews(table.head(arguments.reviews))
    settings = whystars.FitSettings(aspects=read_aspects(data_file("../aspects/hotel.toml")), use_rating=False)
    gold = whystars.read_gold(data_file("gold/hotels_sentences.csv"))
    # Labels have no part in sampling, so all the fits share their chains.
    chains = MemoryCheckpoints()
    plain = FitRun(reviews, settings, checkpoints=chains).finish()

    def scores(seed):
        train, test = split(gold, arguments.labelled, seed)
        before = whystars.evaluate(plain, test, mistakes=0)
        with_labels = FitRun(reviews, settings, checkpoints=chains, labels=train).finish()
        after = whystars.evaluate(with_labels, test, split="all", mistakes=0).macro_f1
        tfidf = max(tfidf_f1(train, test, aspect_names(gold), ngrams) for ngrams in (1, 2))
        return before.keyword_macro_f1, before.macro_f1, tfidf, after, after - before.macro_f1

    def rows():
        found = []
        for seed in range(arguments.splits):
            found.append(scores(seed))
            yield seed, *(f"{score:.3f}" for score in found[-1])
        yield "mean", *(f"{score:.3f}" for score in np.mean(found, axis=0))

    print(f"Macro-F1 on the sentences of other reviews, with {arguments.labelled:,} labelled sentences.\n")
    print_table(["Split", "Keyword match", "No labels", "tf-idf classifier", "With labels", "Gain"], rows())


if __name__ == "__main__":
    main()
