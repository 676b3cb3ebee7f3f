"""What lies behind the figures: the Reviews and Method pages, and the sentences panel."""

from typing import Any, Literal

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from ...engine.reports.coefficients import coefficients, contrast_topics
from ...engine.reports.method import method
from ...engine.reports.questions.answers import ask_sentences, question_of, with_question_marked
from ...engine.reports.questions.view import QUESTION
from ...engine.reports.search import search_reviews
from ...engine.reports.sentences import Order, Seed, sentences
from ..access import VIEWER
from ..context import FitContext, FitPage
from ..figures.method import topic_count_chart, trace_chart

router = APIRouter(dependencies=[VIEWER])

Polarity = Literal["", "complaint", "praise", "neutral"]


@router.get("/fits/{fit_id}/sentences")
def sentences_page(
    page: FitPage,
    topic: str = "",
    theme: str = "",
    polarity: Polarity = "",
    order: Order = "typical",
    seed: Seed = 0,
    side: Literal["segment", "other"] = "segment",
    cursor: str | None = None,
) -> HTMLResponse:
    """A whole page, so that its link works anywhere. The panel shows the list from it."""
    if topic == QUESTION and page.filters.about:
        return _question_sentences(page, polarity, order, seed, cursor)
    subject = page.subject(topic, theme)
    query: dict[str, Any] = {**page.about(subject), "polarity": _polarity(page, subject, polarity), "order": order}
    query |= {"seed": seed} if order == "random" else {}
    segment, other = page.sides()
    groups = {"segment": segment, "other": other} if segment else {}
    query |= {"side": side} if groups else {}
    return page.render(
        "sentences.html",
        "reviews",
        subject=subject or None,
        query=query,
        groups=groups,
        both=[pair for name, group in groups.items() for pair in group.to_query(f"{name}.")],
        report=page.report(sentences, cursor=cursor, **groups, **query),
    )


def _question_sentences(
    page: FitContext, polarity: Polarity, order: Order, seed: int, cursor: str | None
) -> HTMLResponse:
    """Those that are about what the filter `about` asks."""
    query: dict[str, Any] = {"polarity": polarity or None, "order": order, "seed": seed}
    asked, page.names[QUESTION] = query | question_of(page.filters), page.filters.about or ""
    return page.render(
        "sentences.html",
        "ask",
        subject=QUESTION,
        query=query | {"topic": QUESTION},
        groups={},
        both=[],
        download=page.api("ask-sentences", **asked),
        report=page.report(ask_sentences, cursor=cursor, **asked),
    )


@router.get("/fits/{fit_id}/reviews")
def reviews_page(
    page: FitPage,
    q: str = "",
    topic: str = "",
    theme: str = "",
    polarity: Polarity = "",
    order: Literal["newest", "lowest", "highest"] = "newest",
    review: str | None = None,
    cursor: str | None = None,
) -> HTMLResponse:
    subject = "" if topic == QUESTION else page.subject(topic, theme)
    search = {
        "q": q,
        **page.about(subject),
        "polarity": _polarity(page, subject, polarity),
        "order": order,
        "review": review,
    }
    report = page.report(search_reviews, cursor=cursor, **search)
    if page.filters.about:
        report = with_question_marked(report, page.fit, **question_of(page.filters))
    return page.render("reviews.html", "reviews", subject=subject, search=search, cursor=cursor, report=report)


def _polarity(page: FitContext, subject: str, asked: Polarity) -> str | None:
    """A theme is all complaint or all praise, so a choice that was made for a topic must not empty it."""
    return None if page.is_theme(subject) else asked or None


@router.get("/fits/{fit_id}/method")
def method_page(page: FitPage, quantity: str = "", against: str = "") -> HTMLResponse:
    report = page.report(method)
    quantities = list(dict.fromkeys(trace.quantity for trace in report.traces))
    quantity = quantity if quantity in quantities else next(iter(quantities), "")
    curve, against = report.topic_curve, page.topic(against)
    return page.render(
        "method.html",
        "method",
        report=report,
        coefficients=page.report(coefficients, against=against if against in contrast_topics(page.record) else None),
        quantities=quantities,
        quantity=quantity,
        trace_figure=trace_chart(report, quantity) if quantity else None,
        curve_figure=topic_count_chart(curve, len(page.record.topics)) if curve else None,
    )
