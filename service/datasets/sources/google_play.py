"""Google Play, which gives only the reviews that were written or changed in the last week."""

from datetime import UTC, datetime, timedelta
from typing import Literal

from pydantic import ConfigDict, Field

from ...kit.names import Name
from ..reviews import ReviewIn
from .base import Feed, FeedPage, Identifier, Json, ReviewService, joined
from .fetching import Api, Fetcher
from .google_sign_in import KeyFile, load_credentials, signing_in

SCOPE = "https://www.googleapis.com/auth/androidpublisher"
_EXAMPLE = {"type": "service_account", "client_email": "reader@example.com", "private_key": "PEM"}


class GooglePlay(ReviewService):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"kind": "google-play", "package": "com.example", "credentials": {**_EXAMPLE}}]}
    )

    title = "Google Play"
    read_whole_every = timedelta(0)
    keeps = timedelta(7)

    kind: Literal["google-play"]
    package: Identifier = Field(description="Such as com.example.app.")
    item: Name | None = Field(None, description="What to call the app. By default, its package.")
    credentials: KeyFile = Field(repr=False)

    def target(self) -> str:
        return self.package

    def check(self) -> None:
        load_credentials(self.credentials, SCOPE)

    def feeds(self, fetcher: Fetcher) -> list[Feed]:
        api = Api(fetcher, signing_in(fetcher, self.credentials, SCOPE))
        host = self.host("https://androidpublisher.googleapis.com")

        def page(token: str | None, _: bool) -> FeedPage:
            url = f"{host}/androidpublisher/v3/applications/{self.package}/reviews"
            answer = api.get(url, maxResults=100, token=token)
            return FeedPage(answer.get("reviews", []), answer.get("tokenPagination", {}).get("nextPageToken"))

        return [Feed(self.package, self.item or self.package, page, self._read)]

    def _read(self, record: Json) -> tuple[datetime, ReviewIn]:
        said = [one["userComment"] for one in record["comments"] if "userComment" in one][-1]
        changed = datetime.fromtimestamp(int(said["lastModified"]["seconds"]), UTC)
        return changed, ReviewIn(
            id=record["reviewId"],
            text=joined(*(said.get("originalText") or said.get("text", "")).split("\t", 1)),
            rating=said.get("starRating") or None,
            date=changed.date().isoformat(),
            item=self.item or self.package,
            author=record.get("authorName") or None,
            extra={"app version": said.get("appVersionName"), "device": said.get("device")},
        )
