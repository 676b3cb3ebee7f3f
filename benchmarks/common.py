"""What the benchmarks share: where the real data is, how a table is printed, and the tests' `support` package."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))


def data_file(name: str) -> Path:
    folder = os.environ.get("WHYSTARS_TEST_DATA")
    if not folder:
        sys.exit("Set WHYSTARS_TEST_DATA to the folder of real reviews that docs/benchmarks.md describes.")
    return Path(folder) / name


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    print("| " + " | ".join(header) + " |")
    print("|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
