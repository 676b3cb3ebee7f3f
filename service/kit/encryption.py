"""Encrypts the secrets that the database holds, with a key that it does not hold."""

import base64
import contextlib
import os
import secrets
import tempfile

from cryptography.fernet import Fernet, InvalidToken
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from .errors import ConflictError
from .settings import get_settings

KEY_FILE = "secret.key"
"""In the data folder. It is made on first use, unless WHYSTARS_SECRET_KEY is set."""


def encrypt(text: str) -> str:
    if not _keys():
        _make_key_file()
    return _cipher(_keys()[0]).encrypt(text.encode()).decode()


def decrypt(token: str) -> str:
    for key in _keys():
        with contextlib.suppress(InvalidToken):
            return _cipher(key).decrypt(token).decode()
    raise ConflictError(
        "Its secrets were stored with another key. Give every part of the service the same WHYSTARS_SECRET_KEY, "
        f"or put back {KEY_FILE} in the data folder. If the key is lost, delete this and add it again."
    )


def _keys() -> list[str]:
    """The setting, then the file. Secrets that were stored before the setting was given still open."""
    settings = get_settings()
    file = settings.data_dir.expanduser() / KEY_FILE
    stored = file.read_text().strip() if file.is_file() else None
    return [key for key in (settings.secret_key, stored) if key]


def _make_key_file() -> None:
    """Linking a finished file is atomic and never overwrites, so processes that race agree on one key."""
    folder = get_settings().folder()
    with tempfile.NamedTemporaryFile("w", dir=folder) as draft:
        draft.write(secrets.token_urlsafe(32) + "\n")
        draft.flush()
        os.fsync(draft.fileno())
        with contextlib.suppress(FileExistsError):
            os.link(draft.name, folder / KEY_FILE)


def _cipher(key: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(HKDF(SHA256(), 32, None, b"whystars secrets").derive(key.encode())))
