"""Reads a service's feeds page by page, from where the last pull stopped.

A walk starts at a feed's newest review. It ends where the walk before it began, less an overlap, or at the feed's end.
A pull is made of turns, so that a long walk is stored bit by bit and a crash costs one turn at most.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

import httpx
from pydantic import BaseModel, Field

from ....engine.core.formats import counted, day
from ...tables.base import now
from ..reviews import ReviewIn
from .base import Feed, FeedPage, ReviewService
from .fetching import Fetcher, OutageError, RefusedError, SourceError

OVERLAP = timedelta(7)
"""Services hold reviews back for moderation, and then list them under the day that they were written."""
TURN_REVIEWS, TURN_SECONDS = 5000, 60
MOST_EMPTY_PAGES, MOST_PAGES = 50, 100_000
MOST_OUTAGES = 3
"""A turn passes over this many feeds that are down. After that it takes the whole service to be down."""
_MISSHAPEN = (LookupError, TypeError, ValueError, AttributeError, OverflowError, httpx.InvalidURL)


class Gap(BaseModel):
    """Reviews that the service would not give."""

    message: str = Field(examples=["Google Play gives only the last 7 days."])
    noted_at: datetime


class Walk(BaseModel):
    began: datetime
    whole: bool
    token: str | None = None
    pages: int = 0
    empty_pages: int = 0
    records: int = 0
    unreadable: int = 0
    total: int | None = None


class Position(BaseModel):
    """How far one feed has been read."""

    name: str
    """What the feed was called when it was first read. It stays, since digests, fixes and links find places by name."""
    read_at: datetime | None = None
    """When the last finished walk began. Every review from before then is stored."""
    read_whole_at: datetime | None = None
    walk: Walk | None = None


class Turn:
    """After `run`, even one that raised, `positions` and `gaps` are true once `reviews` are stored."""

    def __init__(
        self, service: ReviewService, asked_at: datetime, positions: dict[str, Position], gaps: dict[str, Gap]
    ) -> None:
        self.positions, self.gaps = positions, gaps
        self.reviews: dict[object, ReviewIn] = {}
        self.refusals: dict[str, str] = {}
        """By feed, why it could not be read. One closed location must not keep the others from being read."""
        self.pages = 0
        self._service, self._asked_at = service, asked_at
        self._tokens: set[tuple[str, datetime, str]] = set()
        self._restarted: set[str] = set()

    def run(self, fetcher: Fetcher) -> bool:
        """Whether every feed has been read up to the time at which the pull was asked for, or has refused."""
        with _expecting_documented_form():
            feeds = self._service.feeds(fetcher)
        deadline = time.monotonic() + TURN_SECONDS
        outages: list[OutageError] = []
        for feed in feeds:
            position = self._position(feed)
            try:
                while position.read_at is None or position.read_at < self._asked_at:
                    if self.pages and (len(self.reviews) >= TURN_REVIEWS or time.monotonic() > deadline):
                        return False
                    self._step(feed, position)
            except RefusedError as error:
                if len(feeds) == 1 or error.status == 401:
                    raise
                self.refusals[position.name] = str(error)
            except OutageError as error:
                outages.append(error)
                if len(outages) > MOST_OUTAGES:
                    break
        if outages:
            raise outages[0]
        return True

    def _position(self, feed: Feed) -> Position:
        if feed.key not in self.positions:
            is_taken = any(other.name == feed.name for other in self.positions.values())
            self.positions[feed.key] = Position(name=f"{feed.name}, {feed.key}" if is_taken else feed.name)
        return self.positions[feed.key]

    def _step(self, feed: Feed, position: Position) -> None:
        walk = position.walk
        # A service that forgets may have dropped the rest of an earlier pull's walk. Starting again finds that gap.
        if walk is None or (self._service.keeps and walk.began < self._asked_at):
            last = position.read_whole_at
            whole = last is None or now() - last >= self._service.read_whole_every
            walk = position.walk = Walk(began=max(now(), self._asked_at), whole=whole)
        try:
            with _expecting_documented_form():
                page = feed.page(walk.token, walk.whole)
        except RefusedError as error:
            if not walk.token or error.status not in (400, 410) or feed.key in self._restarted:
                raise
            self._restarted.add(feed.key)  # The page's token has expired.
            position.walk = None
            return
        with _expecting_documented_form():
            times = self._take(feed, page, walk)
        has_caught_up = not walk.whole and position.read_at and times and max(times) < position.read_at - OVERLAP
        if has_caught_up or not page.next_token:
            self._note_gaps(feed, position, walk)
            position.read_at, position.walk = walk.began, None
            position.read_whole_at = walk.began if walk.whole else position.read_whole_at
            return
        walk.token = str(page.next_token)
        seen = feed.key, walk.began, walk.token
        if seen in self._tokens or walk.empty_pages > MOST_EMPTY_PAGES or walk.pages > MOST_PAGES:
            position.walk = None
            raise SourceError("The service's pages do not come to an end. The next pull starts again from the first.")
        self._tokens.add(seen)

    def _take(self, feed: Feed, page: FeedPage, walk: Walk) -> list[datetime]:
        """Keep a page's reviews, and return their times."""
        times = []
        for record in page.records:
            try:
                changed, review = feed.read(record)
                if not 1 <= float(review.rating or 1) <= 5:  # The reader would refuse the whole batch, at every pull.
                    raise ValueError
            except _MISSHAPEN:
                walk.unreadable += 1
                continue
            times.append(changed.astimezone())
            if review.item == feed.name:
                review.item = self.positions[feed.key].name
            if (review.text or "").strip() or review.rating is not None:
                self.reviews[review.id] = review
        if not walk.pages and page.total is not None:
            walk.total = int(page.total)
        self.pages += 1
        walk.pages += 1
        walk.records += len(page.records)
        walk.empty_pages = 0 if page.records else walk.empty_pages + 1
        return times

    def _note_gaps(self, feed: Feed, position: Position, walk: Walk) -> None:
        title, keeps = self._service.title, self._service.keeps
        if keeps and (position.read_at is None or position.read_at < walk.began - keeps):
            since = f"from {day(position.read_at)} to" if position.read_at else "from before"
            self._note(
                f"{feed.key} since {position.read_at}",
                f"{title} gives only the last {keeps.days} days, so reviews {since} {day(walk.began - keeps)} could "
                "not be pulled. Upload the service's own export of them.",
            )
        withheld = (walk.total or 0) - walk.records if walk.whole else 0
        counts = {
            "unreadable": (walk.unreadable, f"{title} gave {{}} of {{}} in a form that could not be read."),
            "withheld": (withheld, f"{title} counts {{}} of {{}} that it did not give."),
        }
        for cause, (count, message) in counts.items():
            if count > 0:
                self._note(f"{feed.key} {cause}", message.format(counted(count, "review"), position.name))
            elif walk.whole and not keeps:
                self.gaps.pop(f"{feed.key} {cause}", None)

    def _note(self, key: str, message: str) -> None:
        if key not in self.gaps or self.gaps[key].message != message:
            self.gaps[key] = Gap(message=message, noted_at=now())


@contextmanager
def _expecting_documented_form() -> Iterator[None]:
    try:
        yield
    except _MISSHAPEN as error:
        raise SourceError("The service's answer was not in the form that its specification gives.") from error
