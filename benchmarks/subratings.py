"""Sub-rating RMSE on Yenugula's split of each hotel's reviews, beside M1, M2 and tf-idf ridge."""

import argparse
import time
from dataclasses import replace

import numpy as np
import polars as pl
from common import data_file, print_table
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.preprocessing import OneHotEncoder

import whystars
from whystars.engine.predictors.subrating_baselines import paper_split
from whystars.engine.predictors.subrating_model import METHODS, fit_subratings, subrating_values
from whystars.engine.text.tokens import tokenise

NAMES = ["value", "rooms", "location", "cleanliness", "service"]


def tfidf_ridge(table, values, validation, test):
    """Words, bigrams, item and author. The penalty is chosen on the validation rows, then they are trained on too."""
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=5, sublinear_tf=True, dtype=np.float32).fit_transform(
        table["text"].to_list()
    )
    names = table.select(pl.col("item", "author").fill_null("")).to_numpy()
    design = sparse.hstack([words, 0.4 * OneHotEncoder(dtype=np.float32).fit_transform(names)], format="csr")

    def error(column, penalty, train, rows):
        known = ~np.isnan(column)
        model = Ridge(penalty, solver="sparse_cg", tol=1e-3).fit(design[train & known], column[train & known])
        return np.sqrt(np.mean((model.predict(design[rows & known]).clip(1, 5) - column[rows & known]) ** 2))

    penalty = min((1, 2, 4), key=lambda penalty: error(values[:, 0], penalty, ~test & ~validation, validation))
    return np.array([error(column, penalty, ~test, test) for column in values.T])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reviews", type=int, default=20_000, help="About this many, in whole hotels.")
    parser.add_argument("--seed", type=int, default=0, help="Which hotels.")
    arguments = parser.parse_args()
    table = pl.read_csv(data_file("hotels_tripadvisor.csv.gz"), schema_overrides={"item": pl.String})
    sizes = table["item"].value_counts().sort("item").sample(fraction=1, shuffle=True, seed=arguments.seed)
    table = table.join(
        sizes.filter(pl.col("count").cum_sum() <= arguments.reviews), "item", "semi", maintain_order="left"
    )
    reviews = whystars.read_reviews(table, subrating=NAMES)
    values = subrating_values(reviews.table, NAMES)
    validation, test = paper_split(reviews.table, values)
    table = reviews.table.with_columns(held_out=test)

    start = time.process_time()
    fit = whystars.fit(replace(reviews, table=table), aspects="hotels")
    whole, tokens = time.process_time() - start, tokenise(table["text"])
    start = time.process_time()
    model = fit_subratings(table, tokens, fit.annotations, fit.record.topics, reviews.scale, validation)
    own = time.process_time() - start

    errors = dict(zip(METHODS, model.errors[:, [model.names.index(name) for name in NAMES]], strict=True))
    errors["tf-idf ridge"] = tfidf_ridge(table, values, validation, test)
    print(f"{table.height:,} reviews of {table['item'].n_unique()} hotels; {test.sum():,} test reviews.\n")
    print_table(
        ["RMSE", *NAMES, "Mean change from M1", "From tf-idf ridge"],
        [
            [method, *(f"{value:.3f}" for value in rmse)]
            + [f"{np.mean(rmse / errors[other]) - 1:+.1%}" for other in ("M1", "tf-idf ridge")]
            for method, rmse in errors.items()
        ],
    )
    print(f"The sub-rating methods take {own:.1f} of the fit's {whole:.1f} CPU seconds.")


if __name__ == "__main__":
    main()
