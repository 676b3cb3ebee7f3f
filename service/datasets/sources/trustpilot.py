"""Trustpilot's public routes. Its private ones are never called, since they return customers' e-mail addresses."""

from datetime import datetime, timedelta
from typing import Literal

from pydantic import ConfigDict, Field

from ..reviews import ReviewIn
from .base import Feed, FeedPage, HeaderValue, Identifier, Json, ReviewService, joined
from .fetching import Api, Fetcher

SECONDS_APART = 300 / 833


class Trustpilot(ReviewService):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"kind": "trustpilot", "domain": "example.com", "api_key": "KEY"}]}
    )

    title = "Trustpilot"
    read_whole_every = timedelta(7)

    kind: Literal["trustpilot"]
    domain: Identifier = Field(description="The business's name on Trustpilot, such as example.com.")
    api_key: HeaderValue = Field(repr=False)

    def target(self) -> str:
        return self.domain

    def feeds(self, fetcher: Fetcher) -> list[Feed]:
        api = Api(fetcher, lambda: {"apikey": self.api_key}, SECONDS_APART)
        units = f"{self.host('https://api.trustpilot.com')}/v1/business-units"
        unit = api.get(f"{units}/find", name=self.domain)
        url, name = f"{units}/{unit['id']}", unit.get("displayName") or self.domain

        def page(token: str | None, whole: bool) -> FeedPage:
            """`all-reviews` promises no order. `reviews` can be sorted, but ends after 100,000."""
            if whole:
                answer = api.get(f"{url}/all-reviews", pageToken=token)
                return FeedPage(answer["reviews"], answer.get("nextPageToken"))
            number = int(token or 1)
            records = api.get(f"{url}/reviews", orderBy="createdat.desc", perPage=100, page=number)["reviews"]
            return FeedPage(records, str(number + 1) if records else None)

        def read(record: Json) -> tuple[datetime, ReviewIn]:
            title, text = record.get("title") or "", record.get("text") or ""
            return datetime.fromisoformat(record["createdAt"]), ReviewIn(
                id=record["id"],
                # A title that only repeats the start of the text would count those words twice.
                text=joined(None if text.startswith(title.rstrip("….")) else title, text),
                rating=record.get("stars"),
                date=record["createdAt"][:10],
                item=(record.get("location") or {}).get("name") or name,
                author=(record.get("consumer") or {}).get("displayName"),
            )

        return [Feed(self.domain, name, page, read)]
