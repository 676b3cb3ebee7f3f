"""App Store Connect. It lists reviews by the day they were written, and does not say when one was edited."""

import re
from datetime import datetime, timedelta
from typing import Literal

import httpx
from pydantic import ConfigDict, Field

from ....engine.core.errors import InputError
from ...kit.names import Name
from ...tables.base import now
from ..reviews import ReviewIn
from .base import Feed, FeedPage, Identifier, Json, ReviewService, joined
from .fetching import Api, Fetcher, ThrottledError

TOKEN_LIFE = timedelta(minutes=15)
"""Apple refuses a token that lasts over 20 minutes by its own clock."""
QUOTA_PAUSE_SECONDS = 300
_NO_REQUESTS_LEFT = re.compile(r"-rem:0\b")
"""As in `X-Rate-Limit: user-hour-lim:3500;user-hour-rem:0;`."""
_EXAMPLE = {"kind": "app-store", "app": "682658836", "issuer_id": "ISSUER", "key_id": "KEY", "private_key": "PEM"}


class AppStore(ReviewService):
    model_config = ConfigDict(json_schema_extra={"examples": [{**_EXAMPLE}]})

    title = "App Store"
    read_whole_every = timedelta(7)

    kind: Literal["app-store"]
    app: Identifier = Field(description="The app's Apple ID, a number.")
    item: Name | None = Field(None, description="What to call the app. By default, its Apple ID.")
    issuer_id: Identifier | None = Field(None, description="For a team key. An individual key has none.")
    key_id: Identifier
    private_key: str = Field(max_length=8000, repr=False, description="The contents of the .p8 file.")

    def target(self) -> str:
        return f"app {self.app}"

    def check(self) -> None:
        self._sign_in()

    def _sign_in(self) -> dict[str, str]:
        import jwt

        claims: Json = {"iss": self.issuer_id} if self.issuer_id else {"sub": "user"}
        claims |= {"aud": "appstoreconnect-v1", "iat": now(), "exp": now() + TOKEN_LIFE}
        try:
            token = jwt.encode(claims, jwt.Key.load(self.private_key.strip(), "ES256"), "ES256", {"kid": self.key_id})
        except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
            raise InputError("The private key cannot be read. Give the whole .p8 file, with its BEGIN line.") from None
        return {"Authorization": f"Bearer {token}"}

    def feeds(self, fetcher: Fetcher) -> list[Feed]:
        api = Api(fetcher, self._sign_in)
        url = f"{self.host('https://api.appstoreconnect.apple.com')}/v1/apps/{self.app}/customerReviews"

        def page(token: str | None, _: bool) -> FeedPage:
            if _NO_REQUESTS_LEFT.search(api.last_headers.get("X-Rate-Limit", "")):
                raise ThrottledError(QUOTA_PAUSE_SECONDS)
            answer = api.get(f"{url}?{token or ''}", limit=200, sort="-createdDate")
            # Only the link's query is kept, so that no link can lead the credentials elsewhere.
            following = httpx.URL(answer.get("links", {}).get("next") or "").query.decode()
            return FeedPage(answer["data"], following, answer.get("meta", {}).get("paging", {}).get("total"))

        return [Feed(self.app, self.item or self.app, page, self._read)]

    def _read(self, record: Json) -> tuple[datetime, ReviewIn]:
        said = record["attributes"]
        return datetime.fromisoformat(said["createdDate"]), ReviewIn(
            id=record["id"],
            text=joined(said.get("title"), said.get("body")),
            rating=said.get("rating"),
            date=said["createdDate"][:10],
            item=self.item or self.app,
            author=said.get("reviewerNickname"),
            country=said.get("territory"),
        )
