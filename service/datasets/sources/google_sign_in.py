"""Access tokens for Google's APIs, from a service account's key file or a user's refresh token."""

import json
from collections.abc import Callable
from types import SimpleNamespace
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, TypeAdapter

from ....engine.core.errors import InputError
from ...kit.network import WebAddress
from .base import HeaderValue, Json
from .fetching import Fetcher, RefusedError, SourceError

TOKEN_URL = "https://oauth2.googleapis.com/token"


def _from_text(given: object) -> object:
    try:
        return json.loads(given) if isinstance(given, str) else given
    except (ValueError, RecursionError):
        raise ValueError("give the whole JSON file") from None


KeyFile = Annotated[
    Json,
    BeforeValidator(_from_text),
    Field(description="Google's JSON file, of the type `service_account` or `authorized_user`."),
]


def load_credentials(key_file: Json, scope: str) -> Any:
    """Only the fields named here are used. Other kinds of key file can name programs to run and files to read."""
    from google.oauth2 import credentials, service_account

    try:
        token_url = TypeAdapter(WebAddress).validate_python(key_file.get("token_uri", TOKEN_URL))
        if key_file.get("type") == "service_account":
            info = {name: str(key_file[name]) for name in ("client_email", "private_key")}
            info |= {"private_key_id": str(key_file.get("private_key_id", "")), "token_uri": token_url}
            load: Any = service_account.Credentials.from_service_account_info
            return load(info, scopes=[scope])
        user = {name: str(key_file[name]) for name in ("client_id", "client_secret", "refresh_token")}
        return credentials.Credentials(None, token_uri=token_url, **user)  # type: ignore[no-untyped-call]
    except (KeyError, ValueError, TypeError):
        raise InputError(
            "The credentials cannot be read. Give a service account's whole JSON key file, "
            "or JSON with client_id, client_secret and refresh_token."
        ) from None


def signing_in(fetcher: Fetcher, key_file: Json, scope: str) -> Callable[[], dict[str, str]]:
    from google.auth.exceptions import GoogleAuthError

    def request(url: str, body: bytes, headers: dict[str, str], **_: object) -> SimpleNamespace:
        """Stands in for google-auth's own transport, so that the token's address is checked like any other."""
        return SimpleNamespace(status=200, headers={}, data=fetcher.post(url, headers, body))

    def sign_in() -> dict[str, str]:
        credentials = load_credentials(key_file, scope)
        try:
            credentials.refresh(request)
            return {"Authorization": TypeAdapter(HeaderValue).validate_python("Bearer " + credentials.token)}
        except (RefusedError, GoogleAuthError, ValueError, TypeError):
            raise SourceError(
                "Google did not accept the credentials. They may have expired or been revoked. Replace them."
            ) from None

    return sign_in
