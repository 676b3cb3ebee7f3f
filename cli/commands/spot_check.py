"""The command that asks a person whether a topic's or theme's sentences were read rightly."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ...engine.core.errors import InputError
from ..reporting import Folder, print_lines

if TYPE_CHECKING:
    from ...engine.gold.spot_checks import Judgement

app = typer.Typer()

KEYS: "dict[str, Judgement]" = {"y": "right", "n": "wrong", "o": "other side"}
QUIT = "q"


@app.command("spot-check")
def spot_check(
    folder: Folder,
    topic: Annotated[str | None, typer.Option(metavar="ID")] = None,
    theme: Annotated[str | None, typer.Option(metavar="ID")] = None,
    claim: Annotated[
        Literal["complaint", "praise", "mention"] | None, typer.Option(help="By default, those that rank the topic.")
    ] = None,
    answers: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A CSV file to add the answers to, for `fit --gold`.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Set it to draw the same sentences again.")] = None,
) -> None:
    """Judge 20 random sentences of a topic or theme by keyboard, and get the share that was read rightly."""
    import polars as pl

    from ...engine.gold import spot_checks
    from ...engine.gold.gold_sets import read_sheet
    from ...engine.result.storage import load, writing_to

    earlier = read_sheet(answers) if answers and answers.exists() else None
    if earlier is not None and "review_id" not in earlier.columns:
        raise InputError(f"{answers} has no column review_id, so it holds no earlier answers. Name another file.")
    judged = [] if earlier is None else earlier["review_id"].drop_nulls().to_list()
    check = spot_checks.spot_check(load(folder), topic, theme, claim, seed, judged)
    keys = {key: judgement for key, judgement in KEYS.items() if judgement in check.judgements}
    other_side = f", o if the subject is right but it is no {check.claim}" * ("o" in keys)
    print_lines(check.question, f"Press y for right, n for wrong{other_side}, or {QUIT} to stop.")
    given: list[Judgement] = []
    for number, one in enumerate(check.sentences, 1):
        print_lines("", f"{number} of {len(check.sentences)}: {one.before}[{one.text}]{one.after}")
        if (key := _next_key([*keys, QUIT])) == QUIT:
            break
        given.append(keys[key])

    if found := check.precision(given):
        print(f"\n{found.value:.0%} of {len(given)} are right (95% interval {found.low:.0%} to {found.high:.0%}).")
    else:
        print(f"\nNot checked: that takes {spot_checks.FEWEST_ANSWERS} answers.")
    if answers and not (labels := check.labels(given)).is_empty():
        with writing_to(answers.parent):
            pl.concat([labels] if earlier is None else [earlier, labels], how="diagonal").write_csv(answers)


def _next_key(allowed: list[str]) -> str:
    """From the keyboard with no Enter, or else from piped input, whose end stops the check."""
    while True:
        key = (typer.getchar() if sys.stdin.isatty() else sys.stdin.read(1)).lower() or QUIT
        if key in allowed:
            return key
