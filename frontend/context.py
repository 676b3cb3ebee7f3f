"""What every page of a fit starts from: the fit, and the filters in the address."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Annotated, Any, TypeVar
from urllib.parse import quote

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from ..engine.core.errors import InputError
from ..engine.core.report import Report
from ..engine.gold.correction import CorrectedDrivers
from ..engine.reports.dates import Period
from ..engine.reports.filter_choices import filter_choices
from ..engine.reports.headlines.findings import Finding
from ..engine.reports.headlines.overview import overview
from ..engine.reports.priorities import Ranking, ranking
from ..engine.result.filters import BOUNDS, NO_FILTERS, Filters, is_filter
from ..engine.result.fit import Fit
from ..service.datasets import datasets
from ..service.fits import fits, newer_reviews, reports
from ..service.gold import corrections
from ..service.gold.corrected import correct_fit
from ..service.gold.spot_checks import list_checks
from .access import VIEWER, Caller, Db
from .render import render
from .view import FitDisplay, Pair, address

SomeReport = TypeVar("SomeReport", bound=Report)

SUBJECTS = ("topic", "topics", "theme", "driver", "against")
"""The parameters that name a topic or a theme."""


class FitContext(FitDisplay):
    def __init__(self, request: Request, session: Db, caller: Caller, fit_id: str, _: Annotated[None, VIEWER]) -> None:
        query = request.query_params.multi_items()
        self.request = request
        self.session = session
        self.can_edit = caller.can("editor")
        super().__init__(reports.open_fit(session, fit_id).record, fit_id)
        self.dataset = datasets.get_dataset(session, fits.get_fit(session, fit_id).dataset_id)
        self.checks = list_checks(session, fit_id, self.record)
        self.choices = reports.report(session, fit_id, filter_choices)
        self.own = [pair for pair in query if pair[0] != "cursor" and not is_filter(pair[0])]
        """The parameters that are not filters. They are kept when the filters change."""
        self.typed = [(name, value) for name, value in query if value and is_filter(name)]
        """The filters as they are in the address."""
        self.filter_problem = ""
        request.state.refusal_page = self.refusal_page
        self.filters = Filters.from_form(query)

    def refusal_page(self, detail: str) -> HTMLResponse:
        """In place of a page whose address was refused: its menu and its filters as they were typed, and no figures."""
        try:
            reports.open_fit(self.session, self.id, Filters.from_query(self.typed))
        except InputError as error:
            self.filters, self.filter_problem = NO_FILTERS, str(error)
        tab = self.request.url.path.partition(self.id)[2].strip("/").partition("/")[0] or "overview"
        return self.render("refused.html", tab, status_code=422, detail=self.filter_problem or detail)

    @property
    def shown_filters(self) -> list[Pair]:
        """What the filter form and its chips hold."""
        return self.typed if self.filter_problem else self.filters.to_query()

    @property
    def listed(self) -> list[Pair]:
        """The filters that can have several values."""
        return [pair for pair in self.shown_filters if pair[0] not in BOUNDS]

    @cached_property
    def whole(self) -> Fit:
        return reports.open_fit(self.session, self.id)

    @cached_property
    def fit(self) -> Fit:
        """The reviews that pass the filters."""
        return reports.open_fit(self.session, self.id, self.filters)

    @property
    def reviews(self) -> int:
        return self.fit.reviews.height

    @cached_property
    def states(self) -> int:
        return self.fit.reviews["state"].drop_nulls().n_unique()

    @cached_property
    def unread(self) -> int:
        """How many new reviews are waiting to be read for meaning."""
        is_behind = fits.awaits_reading(fits.get_fit(self.session, self.id))
        return max(self.dataset.reviews - self.whole.every_review.height, 0) if is_behind else 0

    @property
    def stalled_reading(self) -> str | None:
        """The id of the job that should read them, if it is waiting for the encoder or has broken off."""
        return newer_reviews.stalled_job(self.session, self.dataset.id)

    def report(self, function: Callable[..., SomeReport], **parameters: Any) -> SomeReport:
        """A report of the filtered fit. It is cached, so leave it unchanged."""
        return reports.report(self.session, self.id, function, self.filters, **parameters)

    def unfiltered_report(self, function: Callable[..., SomeReport], **parameters: Any) -> SomeReport:
        return reports.report(self.session, self.id, function, **parameters)

    def render(self, template: str, tab: str, **values: Any) -> HTMLResponse:
        """The page then lets go of its fits, since templates and requests keep it until garbage is collected."""
        try:
            return render(self.request, template, page=self, tab=tab, **values)
        finally:
            for name in ("whole", "fit"):
                vars(self).pop(name, None)

    def here(self, query: Sequence[Pair]) -> str:
        return address(self.request.url.path, query)

    def in_current_fit(self) -> str:
        """This page in the dataset's current fit, on the same topic or theme if that fit has it too."""
        current = self.dataset.current_fit or self.id
        record = reports.fit_record(self.session, current)
        gone = self.names.keys() - {topic.id for topic in record.topics} - {theme.id for theme in record.themes}
        path = self.request.url.path.replace(self.id, current, 1)
        if self.request.path_params.get("theme_id") in gone:
            path = path.rpartition("/")[0]
        own = [(name, value) for name, value in self.own if name not in SUBJECTS or value.split(":")[-1] not in gone]
        return address(path, [*self.filters.to_query(), *own])

    @cached_property
    def can_correct(self) -> bool:
        return self.can_edit and corrections.takes_corrections(self.record)

    def after_job(self, page: str, fit_id: str = "{id}") -> str:
        """A form's `data-then`: follow its job, then open this page with the filters, by default of the new fit."""
        query = address("", self.filters.to_query())
        return "/jobs/{job}?then=" + f"/fits/{fit_id}/{page}".rstrip("/") + quote(query, safe="")

    @cached_property
    def ranking(self) -> Ranking:
        return self.report(ranking)

    def corrected(self, period: Period | None = None) -> CorrectedDrivers | None:
        """If no sample can correct these reviews, `why_uncorrected` then says why."""
        try:
            return correct_fit(
                self.session, self.id, Filters.from_query([*self.filters.to_query(), *self.during(period)])
            )
        except InputError as error:
            self.why_uncorrected = str(error)
            return None

    def first_topic(self) -> str | None:
        """What a page about one topic opens on: the one whose complaints cost most, as on the Overview."""
        ranked = [*(driver.topic for driver in self.ranking.fixes), *dict(self.topic_options)]
        return next(iter(ranked), None)

    def trend_finding(self, subject: str) -> Finding | None:
        """What the Overview says of this topic's or theme's course, so that no other page says otherwise."""
        findings = self.report(overview).findings
        return next((one for one in findings if one.kind == "trend" and (one.theme or one.topic) == subject), None)

    def hidden(self, pairs: Sequence[Pair]) -> Markup:
        return Markup().join(Markup('<input type="hidden" name="{}" value="{}">').format(*pair) for pair in pairs)

    def keep(self) -> Markup:
        """Hidden inputs that carry the filters through a page's own form."""
        return self.hidden(self.filters.to_query())

    def sides(self) -> tuple[Filters, Filters]:
        """The two groups of a comparison, from the address."""
        query = self.request.query_params.multi_items()
        return Filters.from_form(query, "segment."), Filters.from_form(query, "other.")

    def chips(self) -> Iterator[tuple[str, str]]:
        """Each filter in words, and this page without it."""
        pairs = self.shown_filters
        for name, value in dict.fromkeys(pairs):
            try:
                text = Filters.from_query([(name, value)]).describe()
            except InputError:
                text = f"{name} {value[:80]}"
            yield text, self.here([*(pair for pair in pairs if pair != (name, value)), *self.own])

    def evidence(self, finding: Finding, topic: str, period: Period | None) -> str:
        """The sentences behind a finding, about one of its topics."""
        filters = (
            self.filters.narrow(finding.column, finding.value) if finding.column and finding.value else self.filters
        )
        polarity = finding.polarity if self.cost.polarity or finding.kind not in ("fix", "keep") else None
        return self.url("sentences", *filters.to_query(), *self.during(period), topic=topic, polarity=polarity)


FitPage = Annotated[FitContext, Depends(FitContext)]
