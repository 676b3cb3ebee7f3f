"""How often an idle fix reads as "worked" in two years of weekly looks, and how often a halving is found."""

import argparse
from itertools import pairwise

import numpy as np
from common import print_table
from scipy import stats

from support.fix_data import WEEKS, Chain, look_after, simulate

CHAINS = {
    "The worst 4 of 20 places": Chain(),
    "The same, picked on the whole year": Chain(picked_on_weeks=WEEKS),
    "The same, with places alike and no spells": Chain(lasting=0, passing=0),
    "The same, with spells and seasons twice as strong": Chain(passing=0.4, season=0.3),
    "The same, with no untouched place to compare": Chain(with_untouched=False),
    "The worst 20 of 60 small places": Chain(places=60, fixed=20, yearly_reviews=50),
    "The worst 4 of 8": Chain(places=8),
    "The worst of 5": Chain(places=5, fixed=1, yearly_reviews=1000),
    "One place alone, at the worst of 6 moments": Chain(
        places=6, fixed=1, yearly_reviews=1000, lasting=0, with_untouched=False
    ),
    "The worst of 3, with spells twice as strong": Chain(places=3, fixed=1, yearly_reviews=1000, passing=0.4),
    "The worse of 2, with spells twice as strong": Chain(places=2, fixed=1, yearly_reviews=1000, passing=0.4),
}
FIRST_LOOKS = 1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32, 40, 52, 65, 82, 104
NEAR = 0.1
"""A look is near to success when the forecast gives at most this chance to so few complaints."""


def ever_worked(run, every_week):
    """To save time, the weeks between two of the first looks are left out if neither is near to success."""
    first = {weeks: look_after(weeks, *run) for weeks in FIRST_LOOKS}
    near = {weeks for weeks, test in first.items() if every_week or test.seen < test.expected.quantile(NEAR)}
    between = (weeks for ends in pairwise(FIRST_LOOKS) if near & set(ends) for weeks in range(ends[0] + 1, ends[1]))
    return any(first[weeks].answer() == "worked" for weeks in near) or any(
        look_after(weeks, *run).answer() == "worked" for weeks in between
    )


def share(chain, runs, worked):
    count = sum(worked(simulate(chain, np.random.default_rng(seed))) for seed in range(runs))
    low, high = stats.binomtest(count, runs).proportion_ci(method="wilson")
    return f"{count / runs:.1%} ({low:.1%} to {high:.1%})"


def row(name, chain, options):
    runs = options.runs * (3 if chain.places <= 3 else 1)  # These come closest to the limit.
    idle, halving = chain._replace(years_after=2), chain._replace(kept=0.5, picked_on_weeks=0)
    return [
        name,
        share(idle, runs, lambda run: ever_worked(run, options.every_week)),
        share(halving, 1000, lambda run: look_after(WEEKS, *run).answer() == "worked"),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="?", type=int, default=400, help="of each idle fix")
    parser.add_argument("--every-week", action="store_true", help="leave out no look")
    options = parser.parse_args()
    rows = (row(name, chain, options) for name, chain in CHAINS.items())
    print_table(["Fixed places", "Does nothing: ever read as worked", "Halves 10%: worked, after a year"], rows)
