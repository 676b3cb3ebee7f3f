"""How often a fix that does nothing reads as "worked" in a year of weekly looks, and how often a halving is found."""

import sys

import numpy as np
from common import print_table

from support.fix_data import WEEKS, Chain, look_after, simulate

RUNS = int(sys.argv[1]) if len(sys.argv) > 1 else 200
CHAINS = {
    "The worst 4 of 20 places over the last 8 weeks": Chain(),
    "The same, picked on the whole year": Chain(picked_on_weeks=WEEKS),
    "The same, with places alike and no spells": Chain(lasting=0, passing=0),
    "The same, with spells and seasons twice as strong": Chain(passing=0.4, season=0.3),
    "The worst 4 of 8 places": Chain(places=8),
    "The worst place of 5": Chain(places=5, fixed=1, yearly_reviews=1000),
    "The worst 4 of 20, with no untouched place to compare": Chain(with_untouched=False),
}


def share(chain, looks):
    runs = (simulate(chain, np.random.default_rng(seed)) for seed in range(RUNS))
    return f"{np.mean([any(look_after(weeks, *run).answer() == 'worked' for weeks in looks) for run in runs]):.1%}"


if __name__ == "__main__":
    rows = (
        [name, share(chain, range(1, WEEKS + 1)), share(chain._replace(kept=0.5, picked_on_weeks=0), [WEEKS])]
        for name, chain in CHAINS.items()
    )
    print_table(["Fixed places", "Does nothing: ever read as worked", "Halves 10%: found after a year"], rows)
