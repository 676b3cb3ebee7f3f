"""Every link within the Markdown files, and every page that the source names, leads somewhere."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    """The headings, as GitHub spells them in an address."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in link]


def target(page, link):
    path = link.partition("#")[0]
    return (page.parent / path).resolve() if path else page


def resolves(page, link):
    anchor = link.partition("#")[2]
    return target(page, link).exists() and (not anchor or anchor in anchors(target(page, link)))


def test_every_link_and_anchor_resolves():
    broken = [f"{page.relative_to(ROOT)}: {link}" for page in PAGES for link in links(page) if not resolves(page, link)]
    assert broken == []


def test_the_readme_lists_every_page():
    readme = ROOT / "README.md"
    listed = {target(readme, link) for link in links(readme)}
    assert {page.resolve() for page in ROOT.glob("docs/**/*.md")} <= listed


def test_every_page_that_the_source_names_exists():
    patterns = ("*.yml", "*.toml", "Makefile", "Dockerfile", "*.py", "[!.]*/**/*.py", "frontend/templates/**/*.html")
    sources = [file for pattern in patterns for file in ROOT.glob(pattern)]
    named = {name for file in sources for name in re.findall(r"docs/[\w/-]+\.md", file.read_text())}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []
