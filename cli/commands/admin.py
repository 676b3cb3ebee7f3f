"""Commands that look after the service's database: its schema, its keys and its backups."""

import enum
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...engine.core.errors import InputError

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

app = typer.Typer()
keys_app = typer.Typer(help="Create, list and revoke API keys.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(keys_app, name="keys")


class Role(enum.StrEnum):
    viewer = "viewer"
    editor = "editor"
    admin = "admin"


@contextmanager
def open_database() -> Iterator["Session"]:
    """The embedded database is migrated when opened. A deployment's is migrated only by `whystars migrate`."""
    from ...service.kit import database, schema

    if database.is_embedded():
        schema.migrate()
    schema.check_schema()
    with database.transaction() as session:
        yield session


@app.command()
def migrate() -> None:
    """Create the database's tables, or bring them up to this version."""
    from ...service.kit import schema

    schema.migrate()
    print("The database is up to date.", file=sys.stderr)


@app.command()
def login(
    port: Annotated[int | None, typer.Option(help="The server's port. By default, that of the last `up`.")] = None,
    role: Annotated[Role, typer.Option(help="What the session may do.")] = Role.admin,
) -> None:
    """Print a sign-in link that works once, within an hour."""
    from ...service.access.sessions import create_link
    from ...service.kit.settings import PORT_FILE, get_settings

    noted = get_settings().data_dir.expanduser() / PORT_FILE
    with open_database() as session:
        link = create_link(session, port or (int(noted.read_text()) if noted.exists() else 8000), role.value)
    print(link)


@keys_app.command()
def create(name: str, role: Annotated[Role, typer.Option(help="What the key may do.")] = Role.viewer) -> None:
    """Print a new key. It cannot be shown again."""
    from ...service.access.keys import create_key

    if not (0 < len(name.strip()) <= 200 and name.isprintable()):
        raise InputError("A key's name must be 1 to 200 printable characters. Name it after who will use it.")
    with open_database() as session:
        _, secret = create_key(session, name.strip(), role.value)
    print(secret)


@keys_app.command("list")
def list_keys() -> None:
    """Print each key's id, role, status and name."""
    from ...service.access import keys

    with open_database() as session:
        for key in keys.list_keys(session):
            print(f"{key.id}  {key.role:6}  {'revoked' if key.revoked_at else 'active':7}  {key.name}")


@keys_app.command()
def revoke(id: str) -> None:
    """Stop a key from working, given its id."""
    from ...service.access.keys import revoke_key

    with open_database() as session:
        print(f"Revoked {revoke_key(session, id).name}.", file=sys.stderr)


@app.command()
def backup(file: Path) -> None:
    """Write the whole database to a new file. The service may keep running."""
    from ...service.kit.backups import back_up

    back_up(file)
    print(f"Backed up to {file}.", file=sys.stderr)


@app.command()
def restore(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Fill an empty database from a backup."""
    from ...service.kit import backups

    backups.restore(file)
    print(f"Restored from {file}.", file=sys.stderr)
