"""Which sources are one site, so that two periods can be given the same mix of sites.

A source is the name of a file or a feed, and one site's reviews often come under many: a file for each month, or a
history followed by a feed. Holding those equal would leave nothing to compare. So a source counts as a site of its own
only if its name says so, or if it runs through both periods, or beside another that does.
"""

import re
from itertools import pairwise

import numpy as np
import polars as pl

from ..core.arrays import Array

KNOWN_SITES = (
    "agoda", "airbnb", "amazon", "appstore", "booking", "capterra", "expedia", "facebook", "glassdoor", "googleplay",
    "google", "healthgrades", "holidaycheck", "hostelworld", "indeed", "opentable", "playstore", "ratemds", "steam",
    "thefork", "tripadvisor", "trustpilot", "yelp", "zocdoc",
)  # fmt: skip
FEWEST_REVIEWS, LEAST_SHARE = 5, 0.02
"""What a source needs in each period to run through both. Fewer may be reviews that were published or edited late."""

_NO_PART_OF_A_NAME = re.compile(
    r"jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?"
    r"|dec(ember)?|[qhwv]|week|copy|final|new|old|latest|exports?|reviews?|csv|tsv|xlsx?|jsonl?|ndjson|parquet|gz|zip"
)
_PASSING = "*"
"""The one site of all the sources that cover only a part of the time."""


def site_name(source: str) -> str:
    """What is left of a name without its dates and numbers: "Google reviews March 2025 (1).csv" is "google"."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", source).lower())
    pairs = [first + second for first, second in pairwise(words)]
    known = next((site for site in KNOWN_SITES if site in words or site in pairs), None)
    return known or " ".join(word for word in words if not _NO_PART_OF_A_NAME.fullmatch(word))


def site_numbers(sources: pl.Series, dates: pl.Series, period: Array) -> Array:
    """(reviews,) a number for each review's site. `period` is 0 for the earlier period and 1 for the later."""
    sources = sources.fill_null("")
    sites = sources.replace_strict({source: site_name(source) for source in sources.unique()}, return_dtype=pl.String)
    reviews = pl.DataFrame({"site": sites, "day": dates.to_physical(), "later": period == 1})
    lasting = _lasting(reviews)
    site = pl.when(pl.col("site").is_in([*lasting, *KNOWN_SITES])).then("site").otherwise(pl.lit(_PASSING))
    reviews = reviews.select("day", site=site)
    days = {name: part["day"].to_numpy() for (name,), part in reviews.group_by("site")}
    joined = []
    if (passing := days.pop(_PASSING, None)) is not None:
        joined = [name for name in days if name not in lasting and not _runs_beside(days[name], passing)]
        continued = [name for name in lasting if not _runs_beside(passing, days[name])]
        joined += continued if len(continued) == 1 else []
    return reviews["site"].replace(dict.fromkeys(joined, _PASSING)).rank("dense").to_numpy().astype(np.int64)


def _lasting(reviews: pl.DataFrame) -> list[str]:
    """The sites with reviews both in the first half of the earlier period and in the second half of the later."""
    day, later = pl.col("day"), pl.col("later")
    ends = reviews.select("site", early=day <= day.filter(~later).median(), late=day >= day.filter(later).median())
    needed = (LEAST_SHARE * pl.len()).clip(lower_bound=FEWEST_REVIEWS)
    counts = ends.group_by("site").agg(lasts=pl.min_horizontal(pl.col("early").sum(), pl.col("late").sum()) >= needed)
    return counts.filter("lasts")["site"].to_list()


def _runs_beside(days: Array, other_days: Array) -> bool:
    """Whether most of these days fall within the span of the others."""
    first, last = np.quantile(other_days, [LEAST_SHARE, 1 - LEAST_SHARE])
    return bool(np.mean((days >= first) & (days <= last)) > 0.5)
