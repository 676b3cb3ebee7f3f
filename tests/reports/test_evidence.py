from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from whystars.engine.core.errors import InputError
from whystars.engine.reports.search import search_reviews
from whystars.engine.reports.sentences import sentences
from whystars.engine.reports.topics import topics


def test_sentences_are_the_clauses_behind_the_figure(fit):
    page = sentences(fit, "rooms", "complaint")
    assert page.total == page.reviews == fit.annotations.complaint[:, 0].sum()
    assert {(each.before, each.text, each.after) for each in page.sentences} == {
        ("Well, ", "the room was awful", ", we thought.")
    }


@given(st.sampled_from([None, "random", "strongest", "newest"]), st.integers(7, 90))
def test_pages_hold_each_sentence_once(fit, order, limit):
    few, seen, cursor = fit.subset(np.arange(40)), [], None
    while not seen or cursor:
        page = sentences(few, order=order, cursor=cursor, limit=limit)
        seen, cursor = seen + page.sentences, page.next_cursor
    assert seen == sentences(few, order=order, limit=1000).sentences
    assert len({(each.review, each.topic) for each in seen}) == few.annotations.mentions.height


@pytest.mark.parametrize("limit", [1, 5, 12, 50])
def test_typical_sentences_give_each_text_once_over_all_pages(fit, limit):
    shouted = pl.when(pl.int_range(pl.len()) % 2 == 0).then(pl.col("text").str.to_uppercase()).otherwise("text")
    fit, seen, cursor = replace(fit, reviews=fit.reviews.with_columns(text=shouted)), [], None
    while not seen or cursor:
        page = sentences(fit, order="typical", cursor=cursor, limit=limit)
        seen, cursor = seen + page.sentences, page.next_cursor
    assert len(seen) == len({each.text.lower() for each in seen}) == 12
    assert seen == sentences(fit, limit=page.total).sentences[:12]


def test_random_sentences_are_a_simple_random_sample(fit):
    few = fit.subset(np.arange(12))
    drawn = [sentences(few, order="random", seed=seed, limit=2).sentences for seed in range(600)]
    counts = pl.Series([f"{each.review} {each.start}" for pair in drawn for each in pair]).value_counts()["count"]
    assert len(counts) == few.annotations.mentions.height
    assert stats.chisquare(counts).pvalue > 0.01
    sizes = few.annotations.mentions["review"].value_counts()["count"].to_numpy()
    together = (sizes * (sizes - 1)).sum() / (len(counts) * (len(counts) - 1))
    assert stats.binomtest(sum(a.review == b.review for a, b in drawn), len(drawn), together).pvalue > 0.01
    assert sentences(few, order="random", seed=7, limit=2).sentences == drawn[7]


def test_deleting_a_review_that_was_shown_does_not_shift_the_next_page(fit):
    first = search_reviews(fit, order="lowest", limit=5)
    rest = fit.subset((fit.reviews["id"] != first.reviews[0].id).to_numpy())
    following = search_reviews(rest, order="lowest", limit=5, cursor=first.next_cursor)
    assert first.reviews + following.reviews == search_reviews(fit, order="lowest", limit=10).reviews
    assert first.reviews[0].rating == fit.reviews["rating"].min()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"cursor": "é"}, "cursor"), ({"cursor": "W10="}, "cursor"), ({"topic": "spa"}, "Choose from rooms")],
)
def test_bad_requests_are_refused(fit, arguments, message):
    with pytest.raises(InputError, match=message):
        sentences(fit, **arguments)


def test_search_needs_every_word_and_takes_them_literally(fit):
    texts = fit.reviews["text"].to_list()
    found = search_reviews(fit, q='CAFÉ "room  was awful" staff')
    assert found.total == sum("room was awful" in text and "staff" in text for text in texts) > 0
    assert search_reviews(fit, q="r..m (").total == 0
    assert search_reviews(fit, topic="noise", polarity="praise").total == sum("street was superb" in t for t in texts)


def test_marks_point_at_their_clauses_and_pieces_rebuild_the_text(fit):
    for review in search_reviews(fit, topic="service", polarity="praise").reviews:
        pieces = review.pieces()
        assert "".join(text for text, _ in pieces) == review.text
        assert ("the staff was superb", ["service"], "praise") in [(t, m.topics, m.polarity) for t, m in pieces if m]


def test_topics_give_rates_and_different_typical_sentences(fit):
    report = topics(fit)
    assert sum(topic.share for topic in report.topics) == pytest.approx(1)
    assert report.topics[1].praise == pytest.approx(fit.reviews["text"].str.contains("staff was superb").mean())
    assert {each.text for each in report.typical("t3")} == {
        f"the traffic was {x}" for x in ("awful", "there", "superb")
    }
