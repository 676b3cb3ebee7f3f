"""Every kind of source."""

from typing import Annotated, get_args

from pydantic import ConfigDict, Field, RootModel

from .app_store import AppStore
from .google_business import GoogleBusiness
from .google_play import GooglePlay
from .trustpilot import Trustpilot
from .url import FileAtUrl

AnyConnection = FileAtUrl | GoogleBusiness | GooglePlay | AppStore | Trustpilot
_KINDS = {get_args(kind.model_fields["kind"].annotation)[0]: kind for kind in get_args(AnyConnection)}
TITLES = {name: kind.title for name, kind in _KINDS.items()}
FORGETFUL = [name for name, kind in _KINDS.items() if getattr(kind, "keeps", None)]
"""The services that give only their latest reviews."""


class NewSource(RootModel[Annotated[AnyConnection, Field(discriminator="kind")]]):
    """`kind` says which other fields it takes."""

    model_config = ConfigDict(hide_input_in_errors=True, json_schema_extra=FileAtUrl.model_config["json_schema_extra"])
