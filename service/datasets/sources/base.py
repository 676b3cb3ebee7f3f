"""What a kind of source must supply. A review service yields pages of records, and `walking.py` does the rest."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from ...kit.names import Name
from ...kit.network import WebAddress
from ..reviews import ReviewIn
from .fetching import Fetcher

Json = dict[str, Any]
Identifier = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200, pattern=r"^\w[\w.-]*$")]
"""Safe as one part of an address's path."""
HeaderValue = Annotated[str, StringConstraints(strip_whitespace=True, max_length=8000, pattern=r"^[ -~]+$")]


class Connection(BaseModel):
    """A source's settings, as an admin gives them. They are stored encrypted, and no answer shows them."""

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True, coerce_numbers_to_str=True)

    title: ClassVar[str]

    kind: str
    name: Name | None = Field(None, description="What the `source` filter calls its reviews. By default, its kind.")

    @abstractmethod
    def target(self) -> str:
        """What it reads, for anyone to see."""

    def default_name(self) -> str:
        return self.title

    def check(self) -> None:
        """Raise InputError if the credentials cannot work. This makes no request."""


@dataclass(frozen=True)
class FeedPage:
    records: list[Json]
    next_token: str | None
    total: int | None = None
    """How many reviews the service says that the feed has."""


@dataclass(frozen=True)
class Feed:
    """One list of reviews, newest first, such as those of one location."""

    key: str
    name: str
    page: Callable[[str | None, bool], FeedPage]
    """Takes the page's token, and whether the whole feed is being read."""
    read: Callable[[Json], tuple[datetime, ReviewIn]]
    """A record as a review, with the time by which the feed is sorted."""


class ReviewService(Connection):
    read_whole_every: ClassVar[timedelta]
    """Edits of old reviews may show only when the whole feed is read again."""
    keeps: ClassVar[timedelta | None] = None
    """How far back it gives reviews, if not for ever."""

    api_url: WebAddress | None = Field(None, description="A gateway to use in place of the service's own host.")

    @abstractmethod
    def feeds(self, fetcher: Fetcher) -> list[Feed]: ...

    def host(self, usual: str) -> str:
        return (self.api_url or usual).rstrip("/")


def joined(*parts: str | None) -> str:
    """A title and a body as one text."""
    return "\n".join(part.strip() for part in parts if part and part.strip())
