"""Google Business Profile. Each location of an account is one feed, with the latest edit first."""

from collections import Counter
from datetime import datetime, timedelta
from typing import Literal

from pydantic import ConfigDict, Field, field_validator

from ..reviews import ReviewIn
from .base import Feed, FeedPage, Identifier, Json, ReviewService
from .fetching import Api, Fetcher, SourceError
from .google_sign_in import KeyFile, load_credentials, signing_in

SCOPE = "https://www.googleapis.com/auth/business.manage"
STARS = {"ONE": 1.0, "TWO": 2.0, "THREE": 3.0, "FOUR": 4.0, "FIVE": 5.0}
SECONDS_APART = 60 / 300
MOST_LOCATION_PAGES = 200
_EXAMPLE = {"type": "authorized_user", "client_id": "ID", "client_secret": "SECRET", "refresh_token": "TOKEN"}


class GoogleBusiness(ReviewService):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"kind": "google-business", "account": "1048", "credentials": {**_EXAMPLE}}]}
    )

    title = "Google Business Profile"
    read_whole_every = timedelta(30)

    kind: Literal["google-business"]
    account: Identifier = Field(description="The number in `accounts/NUMBER`.")
    locations: list[Identifier] = Field([], max_length=1000, description="Their numbers. By default, all of them.")
    credentials: KeyFile = Field(repr=False)

    @field_validator("account", "locations", mode="before")
    @classmethod
    def _without_path(cls, given: object) -> object:
        if isinstance(given, list):
            return [cls._without_path(one) for one in given]
        return given.rpartition("/")[2] if isinstance(given, str) else given

    def target(self) -> str:
        return f"account {self.account}"

    def check(self) -> None:
        load_credentials(self.credentials, SCOPE)

    def feeds(self, fetcher: Fetcher) -> list[Feed]:
        api = Api(fetcher, signing_in(fetcher, self.credentials, SCOPE), SECONDS_APART)
        places = self._places(api)
        if not places and not self.locations:
            raise SourceError("The account has no location that these credentials can see. Check its number.")
        names = _distinct_names(places)
        return [
            self._feed(api, key, names.get(key, f"Location {key}"), places.get(key, {}).get("storefrontAddress", {}))
            for key in self.locations or places
        ]

    def _places(self, api: Api) -> dict[str, Json]:
        """By number. A review does not name its place, and another of Google's APIs does."""
        url = (
            f"{self.host('https://mybusinessbusinessinformation.googleapis.com')}/v1/accounts/{self.account}/locations"
        )
        places: dict[str, Json] = {}
        token = None
        for _ in range(MOST_LOCATION_PAGES):
            answer = api.get(url, readMask="name,title,storefrontAddress", pageSize=100, pageToken=token)
            places |= {place["name"].rpartition("/")[2]: place for place in answer.get("locations", [])}
            if not (token := answer.get("nextPageToken")):
                return places
        raise SourceError("Google's list of locations does not end. Pull again later.")

    def _feed(self, api: Api, key: str, name: str, address: Json) -> Feed:
        url = f"{self.host('https://mybusiness.googleapis.com')}/v4/accounts/{self.account}/locations/{key}/reviews"
        country = address.get("regionCode")

        def page(token: str | None, _: bool) -> FeedPage:
            answer = api.get(url, pageSize=50, pageToken=token)
            return FeedPage(answer.get("reviews", []), answer.get("nextPageToken"), answer.get("totalReviewCount"))

        def read(record: Json) -> tuple[datetime, ReviewIn]:
            reviewer = record.get("reviewer", {})
            return datetime.fromisoformat(record.get("updateTime") or record["createTime"]), ReviewIn(
                id=record["reviewId"],
                text=record.get("comment", ""),
                rating=STARS.get(record.get("starRating", "")),
                date=record["createTime"][:10],
                item=name,
                author=None if reviewer.get("isAnonymous") else reviewer.get("displayName"),
                state=address.get("administrativeArea") if country == "US" else None,
                country=country,
            )

        return Feed(key, name, page, read)


def _distinct_names(places: dict[str, Json]) -> dict[str, str]:
    """A chain's locations often share a title. Those get their town, and if need be their street or number."""
    names = {key: str(place.get("title") or f"Location {key}") for key, place in places.items()}
    for detail in ("locality", "addressLines", "number"):
        uses = Counter(names.values())
        for key, name in names.items():
            address = places[key].get("storefrontAddress", {})
            details = address | {"addressLines": " ".join(address.get("addressLines", [])), "number": key}
            if uses[name] > 1 and details.get(detail):
                names[key] = f"{name}, {details[detail]}"
    return names
