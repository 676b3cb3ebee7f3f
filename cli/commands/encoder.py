"""`whystars encoder`: fetch the sentence encoder ahead of the first fit."""

from pathlib import Path
from typing import Annotated

import typer

from ...engine.core.errors import InputError

app = typer.Typer()


@app.command()
def encoder(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME|FOLDER]", help="By default, the one that fits use.")
    ] = None,
    to: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also copy its files here, for a machine with no network.")
    ] = None,
) -> None:
    """Download and prepare the sentence encoder, so that no fit has to."""
    from ...engine.core.settings import NO_ENCODER, default_encoder
    from ...engine.meaning.encoder import open_encoder
    from ..encoders import copy_encoder
    from ..progress import progress_bar

    name = name or default_encoder()
    if name == NO_ENCODER:
        if to:
            raise InputError("The encoder is none, so there is nothing to copy. Name one, or unset WHYSTARS_ENCODER.")
        print("The encoder is none, so there is nothing to fetch.")
        return
    with progress_bar() as progress:
        opened = open_encoder(name, progress)
        opened.encode(["A first text compiles the encoder's kernels."])
        if to:
            copy_encoder(name, to, progress)
    print(f"The encoder {name} is ready, in {opened.folder}.")
    if to:
        print(f"Its files are in {to}. Copy that folder to another machine, and name it there in WHYSTARS_ENCODER.")
