"""How a deployment is set up. Each field is read from the environment as WHYSTARS_<NAME>."""

import functools
from pathlib import Path
from typing import Annotated, Literal

import platformdirs
from pydantic import (
    AnyHttpUrl,
    AnyUrl,
    ByteSize,
    Field,
    IPvAnyNetwork,
    UrlConstraints,
    ValidationError,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from ...engine.core.errors import InputError
from ...engine.core.settings import DEFAULT_ENCODER

PREFIX = "WHYSTARS_"
PORT_FILE = "port"
"""In the data folder: where `whystars up` last listened, for `whystars login`."""

SmtpUrl = Annotated[AnyUrl, UrlConstraints(allowed_schemes=["smtp", "smtps", "smtp+plain"], host_required=True)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("whystars"))
    database_url: str | None = Field(None, repr=False)
    broker_url: str | None = Field(None, repr=False)
    public_url: AnyHttpUrl | None = None
    allowed_hosts: Annotated[list[str], NoDecode] = []
    trusted_proxies: str = "127.0.0.1"
    session_hours: float = Field(24 * 7, gt=0)
    lease_seconds: float = Field(30, ge=1)
    tick_seconds: float = Field(2, gt=0)
    threads: int | None = Field(None, ge=1)
    worker_memory: ByteSize | None = None
    encoder: str = DEFAULT_ENCODER
    """The engine reads this variable itself, in `default_encoder`, so that it holds for the library too."""
    secret_key: str | None = Field(None, min_length=32, repr=False)
    source_networks: Annotated[list[IPvAnyNetwork], NoDecode] = []
    smtp_url: SmtpUrl | None = Field(None, repr=False)
    mail_from: str | None = Field(None, pattern=r"^([^<>@\r\n]*<[!-;=?-~]+@[a-zA-Z0-9.-]+>|[!-;=?-~]+@[a-zA-Z0-9.-]+)$")
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["json", "text"] = "json"

    @field_validator("allowed_hosts", "source_networks", mode="before")
    @classmethod
    def split_at_commas(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    def folder(self, name: str = "") -> Path:
        """A folder of the data folder, which is made on first use and which only its owner can open."""
        path = self.data_dir.expanduser().resolve()
        try:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            (path / name).mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot use the data folder {path}: {error.strerror}. Set {PREFIX}DATA_DIR.") from error
        return path / name


@functools.cache
def get_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{PREFIX}{str(first['loc'][0]).upper()} cannot be used: {first['msg']}.") from None
