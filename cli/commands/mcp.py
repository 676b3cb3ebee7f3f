"""`whystars mcp`: the reports as tools for an assistant."""

import os
from typing import Annotated

import typer

from ...engine.core.errors import InputError

app = typer.Typer()


@app.command()
def mcp(
    url: Annotated[str | None, typer.Option(help="The dashboard's address. By default, that of whystars up.")] = None,
) -> None:
    """Serve the reports to an assistant over the Model Context Protocol. Put a viewer's key in WHYSTARS_KEY."""
    import anyio

    from ...service.kit.address import dashboard_address
    from ..assistant import serve

    if not (key := os.environ.get("WHYSTARS_KEY", "").strip()) or not (key.isascii() and key.isprintable()):
        raise InputError("WHYSTARS_KEY holds no key. Make a viewer's key on the Keys page, and put it there.")
    if not (url := url or dashboard_address()):
        raise InputError("No whystars is known to be running. Start `whystars up`, or give its address with --url.")
    anyio.run(serve, url, key)
