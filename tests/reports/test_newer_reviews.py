"""The current fit's reports on reviews that changed after it."""

import polars as pl

import whystars
from support import servers


def test_fitted_reviews_that_are_uploaded_again_with_a_new_column_can_be_filtered_on_it(service):
    table = whystars.demo_reviews(210).select("id", "text", "rating")
    dataset = servers.upload(service, table.head(200).write_csv().encode())
    fit_id = servers.fit(service, dataset)
    trips = pl.Series("trip", ["family", "business", "couple"] * 70)
    servers.upload(service, table.with_columns(trips).write_csv().encode(), dataset=dataset)
    found = service.api.get(f"/fits/{fit_id}/reviews", params={"extra:trip": "family", "limit": 100}).json()
    assert {review["id"] for review in found["reviews"]} == set(table["id"].filter(trips == "family"))


def test_a_review_whose_text_and_rating_stay_keeps_its_scores_and_its_place_among_the_held_out(fit):
    table = fit.reviews.drop("held_out").with_columns(state=pl.lit("WY")).reverse()
    followed = fit.follow(table)
    assert followed.annotations is fit.annotations
    assert followed.reviews.equals(fit.reviews.with_columns(state=pl.lit("WY")))
