from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
MOST_MODULES = 25


def test_no_folder_has_too_many_modules_to_take_in():
    """Migrations are left out: they form a numbered history, which only grows."""
    tops = ("api", "benchmarks", "cli", "engine", "frontend", "service", "tests", "worker")
    modules = [path for top in tops for path in (ROOT / top).rglob("*.py") if path.name != "__init__.py"]
    sizes = Counter(path.parent.relative_to(ROOT).as_posix() for path in modules)
    assert "engine/reports" in sizes
    assert {folder: size for folder, size in sizes.items() if size > MOST_MODULES} == {}
