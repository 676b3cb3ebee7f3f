"""Seconds for each feature through the library, the command line and REST, on doctor and on hotel reviews.

The reviews are real. The labels for gold scoring and the hotels' states are synthetic, since only their number matters
here. Fits use the default encoder and are short, 2 chains of 30 sweeps, so that the work around the sampler shows. A
command's time includes starting Python and opening the saved fit. Each REST report is asked for once, so none comes
from a cache. A blank cell is a feature that the interface does not offer as a step of its own, or one whose input has
a fixed size and is timed on the doctor reviews alone.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from common import data_file, print_table

import whystars
from support.programs import WHYSTARS, Embedded, until
from whystars.engine.export.bulk import bulk_files
from whystars.engine.export.spreadsheets import to_csv, to_xlsx
from whystars.engine.reading.states import STATE_NAMES
from whystars.engine.text.aspect_packs import load_pack
from whystars.frontend.bundle import report_html

SHORT = {"chains": 2, "sweeps": 30}
GRID = {"sweeps": 30, "share_priors": [0.2, 1.5], "word_priors": [0.01], "seed_weights": [0.01]}
FEW, PART, LABELLED, SCORED = 1_000, 3_000, 2_000, 500
QUESTION, WATCHED = "parking", "I was charged twice"
FEATURES = {
    "import": "Import a CSV file",
    "fit": "Short fit of the imported reviews",
    "watch": "The watch list's reading of them, after the fit",
    "open": "Open the fit",
    "score": f"Score {SCORED:,} other reviews",
    "overview": "Overview",
    "themes": "Themes",
    "sentences": "One topic's complaints",
    "search": "Search for a word",
    "trends": "Trends",
    "ask": "Ask a first question",
    "about": "Drivers of the reviews about another",
    "scorecard": "Scorecard",
    "segment": "One item's scorecard",
    "compare": "Compare that item with the rest",
    "fix": "Whether a fix worked",
    "grave": "List the grave reviews",
    "own watch": "Watch for a sentence of one's own",
    "digest": "Preview a digest",
    "map": "Map: every topic and measure by state",
    "items": "One topic by item",
    "changes": "What changed",
    "outside": "Regress an outside measure",
    "gold": f"Gold scoring of {LABELLED:,} sentences",
    "agreement": "Agreement of two raters on them",
    "subratings": "Sub-rating profiles",
    "paper": "Sub-rating errors on the paper's split",
    "csv": "Export the states as CSV",
    "xlsx": "Export the states as XLSX",
    "parquet": "Export draws and scores as Parquet",
    "html": "Export the one-file report",
    "merge": "Merge two topics, and the first report after it",
    "refit": "Short re-fit",
    "select": f"Short fit with topic selection, of {FEW:,} reviews",
    "grid": f"Grid of two models, of {PART:,} reviews",
}


class Inputs:
    """The files that every interface starts from."""

    def __init__(self, folder, name, count, pack, is_small):
        self.folder, self.pack, self.is_small = Path(folder) / f"{pack}-{count}", pack, is_small
        self.folder.mkdir()
        table = pl.read_csv(data_file(name), infer_schema=False)
        # The most reviewed items, since the paper's split needs six reviews of one.
        table = table.sort(pl.len().over("item"), "item", descending=True, maintain_order=True)
        table, self.texts = table.head(count), table.select("text").drop_nulls().tail(SCORED)
        self.item, self.fixed_on = table["item"][0], table["date"].str.to_date().median().date().isoformat()
        if table["state"].n_unique() < 40:
            states = pl.Series(list(STATE_NAMES)[:50])
            table = table.with_columns(state=states.gather(table["item"].rank("dense") % len(states)))
        self.name = f"{table.height:,} {pack.removesuffix('s')} reviews"
        self.reviews, self.part = self.write("reviews", table), self.write("part", table.head(PART))
        self.few = self.write("few", table.head(FEW))
        self.new, self.measures = self.write("new", self.texts), data_file("state_outcomes.csv")
        self.measure, self.saved = "pct_readmitted_30d_2010", self.folder / "saved"
        self.aspects = list(load_pack(pack).aspects)
        sentences = table.select(review_id="id", text=pl.col("text").str.extract(r"(\w[^.!?]{3,200})")).drop_nulls()
        labels = pl.concat(
            sentences.head(LABELLED).with_columns(
                aspects=pl.lit(pl.Series(self.aspects)).gather(pl.col("text").str.len_chars() // step % 4),
                rater=pl.lit(f"synthetic {step}"),
            )
            for step in (50, 60)
        )
        self.gold = self.write("gold", labels)

    def write(self, name, table):
        table.write_csv(path := self.folder / f"{name}.csv")
        return path


def timed(steps):
    """`steps` yields each feature's key just after it has run, or None after work that does not count."""
    seconds, start = {}, time.perf_counter()
    for key in steps:
        seconds[key] = time.perf_counter() - start
        start = time.perf_counter()
    return seconds


def library(given):
    reviews = whystars.read_reviews(given.reviews)
    yield "import"
    whystars.fit(reviews, aspects=given.pack, **SHORT).save(given.saved)
    yield "fit"
    fit, (topic, other) = whystars.load(given.saved), given.aspects[:2]
    yield "open"
    calls = {
        "score": lambda: fit.score(given.new),
        "overview": lambda: whystars.overview(fit),
        "themes": lambda: whystars.themes(fit),
        "sentences": lambda: whystars.sentences(fit, topic, "complaint"),
        "search": lambda: whystars.search_reviews(fit, "rude"),
        "trends": lambda: whystars.trends(fit),
        "ask": lambda: whystars.ask(fit, QUESTION),
        "about": lambda: whystars.drivers(whystars.Filters(about="children").apply(fit)),
        "scorecard": lambda: whystars.scorecard(fit),
        "segment": lambda: whystars.segment_scorecard(fit, given.item),
        "compare": lambda: whystars.compare(fit, whystars.Filters(item=[given.item])),
        "fix": lambda: whystars.fix_result(fit, whystars.Fix(topic=topic, start=given.fixed_on)),
        "map": lambda: whystars.segment_estimates(fit),
        "items": lambda: whystars.segment_estimates(fit, "item", topic),
        "changes": lambda: whystars.what_changed(fit),
        "outside": lambda: whystars.regress_outside(fit, whystars.read_measures(given.measures, given.measure)),
        "gold": lambda: whystars.evaluate(fit, given.gold),
        "agreement": lambda: whystars.agreement(given.gold),
        "subratings": lambda: whystars.subratings(fit),
        "paper": lambda: whystars.subratings(fit, split="paper"),
        "csv": lambda: to_csv(whystars.segment_estimates(fit).to_polars()),
        "xlsx": lambda: to_xlsx({"estimates": whystars.segment_estimates(fit).to_polars()}),
        "parquet": lambda: bulk_files(fit),
        "html": lambda: report_html(fit),
        "merge": lambda: whystars.drivers(whystars.apply_edits(fit, {other: whystars.TopicEdit(merge_into=topic)})),
    }
    for key, call in calls.items():
        call()
        yield key
    whystars.fit(reviews, aspects=given.pack, previous=fit, **SHORT)
    yield "refit"
    if not given.is_small:
        return
    whystars.fit(given.few, aspects=given.pack, topics="auto", **SHORT)
    yield "select"
    whystars.search_grid(given.part, given.gold, aspects=given.pack, **GRID)
    yield "grid"


def command_line(given):
    """On the fit that the library saved. `whystars fit`, with the files that it writes, is timed in the re-fit."""
    saved, out = given.saved, given.folder / "out"
    short = ["--aspects", given.pack, *(f"--{name}={value}" for name, value in SHORT.items())]
    grid = [f"--{name[:-1].replace('_', '-')}={one}" for name in GRID if name != "sweeps" for one in GRID[name]]
    commands = {
        "import": ["check", given.reviews],
        "score": ["score", saved, given.new],
        "map": ["states", saved, "--json"],
        "items": ["states", saved, "--by", "item", "--topic", given.aspects[0]],
        "changes": ["changes", saved],
        "outside": ["outside", saved, given.measures, "--value", given.measure],
        "gold": ["evaluate", saved, given.gold],
        "agreement": ["agreement", given.gold],
        "subratings": ["subratings", saved],
        "paper": ["subratings", saved, "--split", "paper"],
        "csv": ["states", saved, "--csv"],
        "refit": ["fit", given.reviews, "--out", out, "--previous", saved, *short],
    }
    if given.is_small:
        commands |= {
            "select": ["fit", given.few, "--out", out, "--topics", "auto", *short],
            "grid": ["grid", given.part, given.gold, "--aspects", given.pack, f"--sweeps={GRID['sweeps']}", *grid],
        }
    for key, arguments in commands.items():
        done = subprocess.run([WHYSTARS, *arguments], capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        yield key


def rest(given, server):
    def send(method, path, file=None, **options):
        answer = server.api.request(method, path, files=file and {"file": (file.name, file.read_bytes())}, **options)
        if answer.is_error:
            sys.exit(f"{method} {path}: {answer.text}")
        return answer

    def start(path, file=None, **body):
        accepted = send("POST", path, file, json=body or None).json()
        if "job" in accepted:
            server.wait(accepted["job"])
        return accepted["id"]

    def finish_jobs():
        until(lambda: not send("GET", "/jobs?open=true").json(), 3600, "the jobs to end")

    def imported(file):
        dataset = "/datasets/" + start("/datasets", name=f"{given.name} {file.stem}")
        start(f"{dataset}/uploads", file)
        return dataset

    dataset, (topic, other) = imported(given.reviews), given.aspects[:2]
    yield "import"
    fit = "/fits/" + start(f"{dataset}/fits", aspects=given.pack, **SHORT)
    yield "fit"
    finish_jobs()
    yield "watch"
    send("GET", f"{fit}/filters")
    yield "open"
    send("POST", f"{fit}/score", json=given.texts.to_dicts())
    yield "score"
    measure = send("POST", f"{dataset}/measures", given.measures, data={"value": given.measure}).json()["id"]
    send("GET", f"{fit}/outside?measure={measure}")
    yield "outside"
    send("POST", f"{fit}/evaluation", given.gold)
    yield "gold"
    paths = {
        "overview": "overview",
        "themes": "themes",
        "sentences": f"sentences?topic={topic}&polarity=complaint",
        "search": "reviews?q=rude",
        "trends": "trends",
        "ask": f"ask?q={QUESTION}",
        "about": "drivers?about=children",
        "scorecard": "scorecard",
        "segment": f"segment-scorecard?segment={given.item}",
        "compare": f"comparison?segment.item={given.item}",
        "map": "states",
        "items": f"states?by=item&topic={topic}",
        "changes": "changes",
        "subratings": "subratings",
        "paper": "subratings?split=paper",
        "csv": "states/estimates.csv?limit=101",
        "xlsx": "states/estimates.xlsx?limit=102",
        "parquet": "export.zip",
        "html": "report.html",
    }
    for key, path in paths.items():
        send("GET", f"{fit}/{path}")
        yield key
    send("GET", "/fixes/" + start(f"{dataset}/fixes", name="Training", topic=topic, start=given.fixed_on) + "/result")
    yield "fix"
    send("GET", f"{dataset}/grave-reviews")
    yield "grave"
    send("GET", "/digests/" + start(f"{dataset}/digests", to=["manager@example.com"], paused=True) + "/preview")
    yield "digest"
    start(f"{dataset}/watches", sentence=WATCHED)
    finish_jobs()
    yield "own watch"
    send("PATCH", f"{fit}/topics/{other}", json={"merge_into": topic})
    send("GET", f"{fit}/drivers")
    yield "merge"
    start(f"{fit}/refit")
    yield "refit"
    if not given.is_small:
        return

    part = imported(given.part)
    sample = "/samples/" + start(f"{part}/samples", unit="sentence", size=LABELLED, aspects=given.aspects)
    for step in (50, 60):
        labels = "/raters/" + start(f"{sample}/raters", name=f"synthetic {step}") + "/labels"
        answers = [
            {"entry": one["entry"], "aspects": [given.aspects[len(one["text"]) // step % 4]]}
            for one in send("GET", labels).json()
        ]
        send("POST", labels, json=answers)
    finish_jobs()
    yield None
    send("GET", f"{sample}/agreement")
    yield "agreement"
    start(f"{sample}/grids", aspects=given.pack, **GRID)
    yield "grid"
    few = imported(given.few)
    yield None
    start(f"{few}/fits", aspects=given.pack, topics="auto", **SHORT)
    yield "select"
    finish_jobs()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--small", type=int, default=3_000, help=f"doctor reviews, well over the {LABELLED:,} with labels"
    )
    parser.add_argument("--large", type=int, default=25_000, help="hotel reviews")
    options = parser.parse_args()
    columns = {}
    with tempfile.TemporaryDirectory() as folder, Embedded(folder, threads=2, tick_seconds=5) as server:
        for source in (
            ("doctors_us.csv.gz", options.small, "doctors", True),
            ("hotels_tripadvisor.csv.gz", options.large, "hotels", False),
        ):
            given = Inputs(folder, *source)
            for name, steps in (
                ("library", library(given)),
                ("command", command_line(given)),
                ("REST", rest(given, server)),
            ):
                columns[f"{given.name}: {name}"] = timed(steps)
                print(f"Timed {given.name}: {name}", file=sys.stderr)
    print_table(
        ["Seconds", *columns],
        (
            [label, *(f"{own[key]:.2f}" if key in own else "" for own in columns.values())]
            for key, label in FEATURES.items()
        ),
    )


if __name__ == "__main__":
    main()
