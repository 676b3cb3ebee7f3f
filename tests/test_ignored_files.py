"""Reviews that the manual's commands leave in the checkout reach neither git nor an image."""

import re
import subprocess
import tomllib
from pathlib import Path

from support.manual import examples

ROOT = Path(__file__).parents[1]


def test_git_ignores_backups_and_data_folders(tmp_path):
    backups = set(re.findall(r"(?:backup|>) (\S+)", examples("operations.md", "sh", "reviews.backup")))
    left = sorted({*backups, "reviews.backup.12.part", "restored/port", "data/whystars.db-wal", "results/report.html"})
    (tmp_path / ".gitignore").write_text((ROOT / ".gitignore").read_text())
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    ignored = subprocess.run(["git", "check-ignore", *left], cwd=tmp_path, capture_output=True, text=True)
    assert ignored.stdout.split() == left


def test_an_image_is_built_from_the_package_and_nothing_else():
    first, *rules = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {name.split(".")[1] for name in packages if "." in name}
    files = {"README.md", "__init__.py", "constraints.txt", "py.typed", "pyproject.toml"}
    assert first == "*"
    assert {rule[1:] for rule in rules if rule.startswith("!")} == folders | files
