"""State estimates and alerts in simulation, and the study of Wallace et al. (2014) on real doctor reviews.

python benchmarks/states.py [simulations] [factorial-lda] [aspects]

By default it runs all three. The last two are the study under that model.
"""

import sys
import time
from functools import partial

import numpy as np
from common import data_file, print_table

import whystars
from support.state_data import seasons, shifting_mix, state_reviews, two_periods
from whystars.engine.reports.change import what_changed
from whystars.engine.reports.outside import regress_outside
from whystars.engine.reports.segments import segment_estimates

# The three facets of the paper, each with seed words of our own choosing.
PAPER_ASPECTS = {
    "systems": ["staff", "office", "wait", "appointment", "insurance", "billing", "receptionist", "phone", "parking"],
    "technical": ["surgery", "diagnosis", "treatment", "knowledgeable", "procedure", "results", "skilled", "tests"],
    "interpersonal": ["listens", "caring", "rude", "manner", "compassionate", "explains", "arrogant", "kind"],
}


def estimates(rng):
    for state_spread, item_spread in [(0, 0), (0, 0.6), (0, 1.2), (0.15, 0.6), (0.4, 0.6)]:
        figures = []
        for _ in range(50):
            fit, truth = state_reviews(rng, state_spread, item_spread)
            for row in segment_estimates(fit, measure="complaint").estimates:
                true = truth[row.segment][int(row.topic[1:])]
                errors = [(row.raw - true) ** 2, (row.estimate - true) ** 2]
                figures.append([*errors, row.low <= true <= row.high, row.differs is not None])
        raw, shrunk, covered, marked = np.mean(figures, axis=0)
        yield state_spread, item_spread, f"{raw**0.5:.4f}", f"{shrunk**0.5:.4f}", f"{covered:.1%}", f"{marked:.2%}"


def alerts(rng):
    for name, runs, options in [
        ("No change", 500, {}),
        ("Odds × 1.5 everywhere", 100, {"rise": np.log(1.5)}),
        ("Odds × 2 everywhere", 100, {"rise": np.log(2)}),
        ("Odds × 3 in the largest state", 100, {"rise": np.log(3), "where": "state"}),
        ("Odds × 5 at the largest item", 100, {"rise": np.log(5), "where": "item"}),
    ]:
        raised = []
        for _ in range(runs):
            fit, segment = two_periods(rng, **options)
            found = {(each.topic, each.by, each.segment) for each in what_changed(fit).alerts}
            raised.append([bool(found), ("t3", options.get("where"), segment) in found])
        any_alert, right = np.mean(raised, axis=0)
        yield name, runs, f"{any_alert:.1%}", f"{right:.0%}" if options else "–"


def shifts(rng):
    for name, make in [
        ("Languages", partial(shifting_mix, kind="language")),
        ("Sources", partial(shifting_mix, kind="extra:source")),
        ("150 items", partial(shifting_mix, kind="item")),
        ("3,000 items, most with a review or two", partial(shifting_mix, kind="item", items=3000)),
        ("The season", seasons),
    ]:
        still = [what_changed(make(rng)) for _ in range(300)]
        risen = [what_changed(make(rng, rise=np.log(2))) for _ in range(100)]
        counted = np.mean([any(each.low > 0 for each in report.overall) for report in still])
        false = np.mean([bool(report.alerts) for report in still])
        found = np.mean([report.overall[0].alert and report.overall[0].topic == "t3" for report in risen])
        yield name, f"{counted:.0%}", f"{false:.1%}", f"{found:.0%}"


def timings(rng):
    fit, _ = state_reviews(rng, 0.2, reviews=100_000, items=2000, topics=16)
    for name, options in [("All topics by state", {}), ("One topic by item", {"by": "item", "topic": "t0"})]:
        seconds = []
        for _ in range(5):
            start = time.process_time()
            segment_estimates(fit, **options)
            seconds.append(time.process_time() - start)
        yield name, f"{1000 * np.median(seconds):.0f}"


def study(models):
    reviews = whystars.read_reviews(data_file("doctors_us.csv.gz"))
    mapping = {"staff": "systems", "knowledge": "technical", "helpful": "interpersonal"}
    for settings in [
        {"model": "factorial-lda", "topics": 3, "aspects": PAPER_ASPECTS, "subrating_aspects": mapping, "chains": 2},
        {"model": "aspects"},
    ]:
        if settings["model"] not in models:
            continue
        fit = whystars.fit(reviews, **settings)
        for shrunk in (False, True):
            for result in regress_outside(fit, data_file("state_outcomes.csv"), shrunk=shrunk).results:
                yield (
                    settings["model"],
                    "shrunk" if shrunk else "raw",
                    result.measure,
                    f"{result.ratings_r2:.2f} → {result.aspects_r2:.2f}",
                    f"{result.ratings_left_out_r2:.2f} → {result.aspects_left_out_r2:.2f}",
                    result.predictors,
                    f"{result.chi_squared_p_value:.3f}",
                    f"{result.p_value:.3f}",
                )


if __name__ == "__main__":
    parts = sys.argv[1:] or ["simulations", "factorial-lda", "aspects"]
    if "simulations" in parts:
        rng = np.random.default_rng(0)
        print_table(["State spread", "Item spread", "Raw RMSE", "Shrunk RMSE", "Covered", "Marked"], estimates(rng))
        print_table(["Planted", "Runs", "Any alert", "The right alert"], alerts(rng))
        print_table(["What shifts", "A rise as counted", "Any alert", "Odds × 2 is found"], shifts(rng))
        print_table(["100,000 reviews, 16 topics", "CPU ms"], timings(rng))
    if set(parts) - {"simulations"}:
        print_table(
            ["Model", "Means", "Measure", "R²", "Leave-one-out R²", "Added", "χ² p", "Corrected p"], study(parts)
        )
