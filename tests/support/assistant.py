"""`whystars mcp`, through the protocol's own client."""

import os
from concurrent.futures import ThreadPoolExecutor

import anyio
from mcp import Client, StdioServerParameters

from support.programs import WHYSTARS


def as_assistant(server, key, talk):
    """Run the coroutine `talk(client)` against a running service, and return its result."""
    program = StdioServerParameters(
        command=WHYSTARS, args=["mcp", "--url", server.url], env={**os.environ, "WHYSTARS_KEY": key}
    )

    async def connected():
        async with Client(program) as client:
            return await talk(client)

    with ThreadPoolExecutor(1) as apart:  # Playwright may have an event loop running on this thread.
        return apart.submit(anyio.run, connected).result()
