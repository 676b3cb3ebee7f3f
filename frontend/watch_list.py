"""What the Overview and the watch list's own page show of the grave reviews."""

import datetime
from collections import Counter

from ..service.fits.newer_reviews import stalled_job
from ..service.notify.watching import WatchJob
from ..service.watch import watches
from ..service.watch.grave_reviews import Status, list_grave_reviews
from .context import FitContext


class WatchList:
    def __init__(self, page: FitContext, status: Status = "open") -> None:
        session, dataset = page.session, page.dataset
        found = list_grave_reviews(session, dataset.id, page.filters, status)
        self.status = status
        self.rows = sorted(found, key=lambda row: (row.is_news, row.date or datetime.date.max), reverse=True)
        """The news first, and then the latest."""
        self.has_news = any(row.is_news for row in found)
        self.counts = Counter(row.kind for row in found)
        self.watches = watches.list_watches(session, dataset.id)
        self.is_on = watches.is_watching()
        self.is_behind = watches.is_behind(session, dataset)
        self.stalled = stalled_job(session, dataset.id, WatchJob.kind) if self.is_behind else None
        built_in = watches.built_in_watch(session, dataset.id)
        self.history_start = built_in and built_in.history_start
