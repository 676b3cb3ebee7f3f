"""Retakes the README's picture: the Overview of `whystars up --demo`, in the system's Chromium."""

import argparse
import os
import tempfile
from pathlib import Path

import common  # noqa: F401  It puts the tests' `support` package on the path.
from playwright.sync_api import sync_playwright

from support.browser import WIDE, chromium_program, wait_for_charts
from support.programs import Embedded
from whystars.engine.core.settings import DEFAULT_ENCODER


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=Path(__file__).parents[1] / "docs" / "overview.png")
    file = parser.parse_args().file
    os.environ.setdefault("WHYSTARS_ENCODER", DEFAULT_ENCODER)
    with tempfile.TemporaryDirectory() as folder, Embedded(folder, "--demo") as server, sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=chromium_program())
        page = chromium.new_page(viewport=WIDE)
        page.goto(server.link)
        [dataset] = server.api.get("/datasets").json()
        page.goto(f"{server.url}/fits/{dataset['current_fit']}")
        wait_for_charts(page)
        # A window as tall as the page, since the menu is as tall as the window.
        page.set_viewport_size(WIDE | {"height": page.evaluate("document.documentElement.scrollHeight")})
        page.screenshot(path=file)


if __name__ == "__main__":
    main()
