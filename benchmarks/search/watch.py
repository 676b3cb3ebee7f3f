"""How many model-written grave reviews the watch list finds, and what it raises in real ones.

Run `python -m search.watch` in benchmarks/. With --list it prints what it raises in hotels_us, to be judged.
Tune on grave_tuning.tsv. Never read grave_blind.tsv while you change the examples, or it stops being a test.
"""

import sys
import time
from pathlib import Path

import polars as pl
from common import data_file, print_table

from whystars.engine.meaning.encoder import open_encoder
from whystars.engine.meaning.reader import RememberingEncoder
from whystars.engine.meaning.search.watch import find_grave, grave_kinds
from whystars.engine.reading import read_reviews

if __name__ == "__main__":
    source = RememberingEncoder(open_encoder(), 1)
    counts = pl.len(), (pl.col("found").list.len() > 0).sum(), pl.col("kind").is_in(pl.col("found")).sum().alias("own")
    for name in ("tuning", "blind"):
        written = pl.read_csv(Path(__file__).with_name(f"grave_{name}.tsv"), separator="\t", quote_char=None)
        written = written.with_columns(found=pl.Series(grave_kinds(written["text"], source)))
        rows = written.group_by("kind", maintain_order=True).agg(counts).rows()
        rows.append(("all", *written.select(counts).row(0)))
        print_table(["Kind", f"Reviews of the {name} set", "Raised", "Raised as that kind"], rows)

    texts, started = read_reviews(data_file("hotels_us.csv.gz")).table["text"], time.process_time()
    found = find_grave(texts, source)
    seconds = f"{time.process_time() - started:.1f}"
    print_table(["Reviews of hotels_us", "Finds", "CPU seconds"], [(len(texts), found.height, seconds)])
    if "--list" in sys.argv:
        for number, (review, kind, start, stop, _) in enumerate(found.iter_rows()):
            print(number, kind, texts[review][start:stop], sep="\t")
