"""Machines that differ from a developer's: other systems, containers, read-only homes and odd databases."""

import importlib.metadata
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from packaging.requirements import Requirement

from support.manual import DOCS
from support.programs import configured
from whystars.api import server
from whystars.cli import platforms
from whystars.engine.core import machine
from whystars.engine.core.errors import InputError
from whystars.engine.core.settings import DEFAULT_ENCODER
from whystars.service.kit import database, schema


@pytest.mark.parametrize(
    ("system", "processor", "python", "said"),
    [
        ("Linux", "x86_64", (3, 11), "^$"),
        ("Darwin", "arm64", (3, 14), "^$"),
        ("Darwin", "x86_64", (3, 12), "Intel Macs"),
        ("Linux", "aarch64", (3, 15), "this is 3.15"),
        ("Darwin", "arm64", (3, 9), "this is 3.9"),
        ("Windows", "AMD64", (3, 12), "WSL"),
    ],
)
def test_a_platform_that_cannot_work_is_named(system, processor, python, said):
    assert re.search(said, platforms.obstacle(system, processor, python))


def test_the_platform_is_checked_with_nothing_installed():
    assert subprocess.run([sys.executable, "-I", "-S", platforms.__file__]).returncode == 0


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/", {"cpu.max": "250000 100000", "memory.max": "1048576"}),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000", "a/b/memory.max": "1048576"}),
        (
            "5:cpu,cpuacct:/docker/1f\n4:memory:/docker/1f\n1:name=systemd:/docker/1f",
            {
                "cpu/cpu.cfs_quota_us": "150000",
                "cpu/cpu.cfs_period_us": "50000",
                "memory/memory.limit_in_bytes": "1048576",
            },
        ),
    ],
)
def test_a_containers_limits_are_heeded(groups, files, tmp_path, monkeypatch):
    def write(contents):
        for name, text in contents.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")

    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "OWN_CGROUPS", tmp_path / "own")
    unlimited = machine.usable_cores(), machine.usable_memory()
    write(files | {"own": groups})
    assert (machine.usable_cores(), machine.usable_memory()) == (3, 2**20)
    none = {"cpu.max": "max 100000", "memory.max": "max", "cpu.cfs_quota_us": "-1", "memory.limit_in_bytes": "9" * 18}
    write({name: none.get(Path(name).name, text) for name, text in files.items()})
    assert (machine.usable_cores(), machine.usable_memory()) == unlimited


KERNEL = """
from whystars.engine.kernels.compiler import kernel
print(kernel(lambda number: number + 1)(1))
"""


@pytest.mark.system
def test_a_kernel_runs_with_no_writable_cache_folder(tmp_path):
    # Even root can make no folder under a file. numba's other choice is a __pycache__ beside the source.
    (tmp_path / "__pycache__").touch()
    (tmp_path / "program.py").write_text(KERNEL)
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(tmp_path / "__pycache__"))
    environment = os.environ | nowhere | {"TMPDIR": str(tmp_path)}
    done = subprocess.run([sys.executable, tmp_path / "program.py"], env=environment, capture_output=True, text=True)
    assert done.stdout == "2\n", done.stderr
    assert list(tmp_path.glob("whystars_cache_*/kernels-*/*/*.nbi"))


def test_a_temporary_cache_is_kept_only_if_nobody_else_can_write_to_it(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "file").touch()
    wanted = tmp_path / "file" / "kernels"
    first = machine.writable_cache(wanted)
    assert machine.writable_cache(wanted) == first
    first.parent.chmod(0o777)
    assert not machine.writable_cache(wanted).is_relative_to(first.parent)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "file"))
    with pytest.raises(InputError, match="XDG_CACHE_HOME"):
        machine.writable_cache(wanted)


def test_an_old_sqlite_is_one_clear_message(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with configured(data_dir=tmp_path, database_url=""), pytest.raises(InputError, match=r"needs 3\.35"):
        schema.migrate()


def test_the_journal_is_not_checkpointed_beside_a_writer(tmp_path):
    file, journal = tmp_path / "whystars.db", tmp_path / "whystars.db-wal"
    with configured(data_dir=tmp_path, database_url=""), closing(sqlite3.connect(file)) as writer:
        writer.executescript("PRAGMA journal_mode=WAL; CREATE TABLE t (a); INSERT INTO t VALUES (zeroblob(99999))")
        size = file.stat().st_size
        writer.execute("BEGIN IMMEDIATE")
        database.empty_journal()
        assert file.stat().st_size == size
        writer.commit()
        database.empty_journal()
        assert journal.stat().st_size < 5000 < 99_999 < file.stat().st_size


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_that_is_not_in_utf8_is_one_clear_message(postgres, encoding):
    with psycopg.connect(postgres.url("postgres"), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {encoding} ENCODING '{encoding}' TEMPLATE template0")
    with configured(database_url=postgres.url(encoding.lower())), pytest.raises(InputError, match=f"is {encoding}"):
        schema.migrate()


def test_the_gateway_can_be_a_trusted_proxy(tmp_path, monkeypatch):
    routes = ["Iface\tDestination\tGateway", "eth0\t00000000\t010012AC", "eth0\t000012AC\t00000000"]
    (tmp_path / "route").write_text("\n".join(routes))
    monkeypatch.setattr(server, "ROUTES", tmp_path / "route")
    with configured(trusted_proxies="10.1.0.0/16, gateway"):
        assert server.trusted_proxies() == ["10.1.0.0/16", "172.18.0.1"]


def libraries(requirement, found):
    """Gathers the metadata of a library and of all that it needs."""
    library = importlib.metadata.distribution(requirement.name)
    found[library.name] = library.metadata
    for needed in map(Requirement, library.requires or []):
        applies = not needed.marker or any(needed.marker.evaluate({"extra": one}) for one in ["", *requirement.extras])
        if applies and importlib.metadata.distribution(needed.name).name not in found:
            libraries(needed, found)
    return found


def test_the_manual_names_what_is_bundled_and_every_library_whose_licence_is_not_permissive():
    section = (DOCS / "operations.md").read_text().partition("## Licences")[2]
    others = set()
    for name, metadata in libraries(Requirement("whystars"), {}).items():
        classes = [one for one in metadata.get_all("Classifier", []) if one.startswith("License")]
        licence = metadata.get("License-Expression") or " ".join(classes) or metadata.get("License", "")
        if re.search("GPL|MPL", licence) or not re.search("MIT|BSD|Apache|ISC|PSF", licence):
            others.add(name)
    assert {"psycopg", "certifi"} <= others
    bundled = [path.name for path in (DOCS.parent / "frontend" / "static").glob("*.LICENSE.txt")]
    assert [name for name in [*others - {"whystars"}, *bundled, DEFAULT_ENCODER] if f"`{name}`" not in section] == []
