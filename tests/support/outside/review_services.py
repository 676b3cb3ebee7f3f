"""Stand-ins on loopback for a file server, Google, Apple, Trustpilot and Slack, written from their specifications."""

import hashlib
import json
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from urllib.parse import parse_qsl

import jwt

from support.outside.local_server import LocalServer, pem, private_key
from whystars.service.tables.base import now

SECRET = "s3cret-Vq81"


class FileServer(LocalServer):
    content = b""

    def answer(self, request):
        etag = f'"{hashlib.sha256(self.content).hexdigest()}"'
        return (304, {}, b"") if request.headers.get("if-none-match") == etag else (200, {"ETag": etag}, self.content)

    def source(self):
        return {"kind": "url", "url": f"{self.url}/reviews.csv?token={SECRET}"}


class Slack(LocalServer):
    def __init__(self):
        super().__init__()
        self.messages, self.hook = [], f"{self.url}/services/T0/B0/{SECRET}"

    def answer(self, request):
        message = json.loads(request.body)
        texts = [block["text"]["text"] for block in message["blocks"] if "text" in block]
        if len(message["blocks"]) > 50 or not all(0 < len(text) <= 3000 for text in texts):
            return 400, {}, b"invalid_blocks"
        self.messages.append(message)
        return b"ok"


@dataclass
class Posted:
    """A review as its service holds it."""

    id: str
    text: str
    stars: int
    written: datetime
    edited: datetime | None = None
    place: str = "1"
    hidden: bool = field(default=False, kw_only=True)

    @property
    def changed(self):
        return self.edited or self.written


def posted(count, hours_apart=1, start=0):
    """Newest first."""
    return [
        Posted(
            f"r{n}", f"Review number {n} was kind.", 1 + n % 5, now() - timedelta(hours=hours_apart * (n - start + 1))
        )
        for n in range(start, start + count)
    ]


def stamp(time):
    return time.strftime("%Y-%m-%dT%H:%M:%S.%fZ")


class ReviewService(LocalServer):
    """Pages hold at most `page_size` reviews, whatever is asked for. A token is a place in the list."""

    page_size = 10

    def __init__(self):
        super().__init__()
        self.reviews, self.empty_pages = [], 0

    def page(self, reviews, token, order="written"):
        reviews = sorted((one for one in reviews if not one.hidden), key=lambda one: getattr(one, order), reverse=True)
        start = int((token or "0").partition("_")[0])
        if self.empty_pages:
            self.empty_pages -= 1
            return [], f"{start}_{self.empty_pages}"
        stop = start + self.page_size
        return reviews[start:stop], str(stop) if stop < len(reviews) else None


class Google(ReviewService):
    scope = None

    def __init__(self):
        super().__init__()
        self.tokens = []

    def key_file(self):
        account = {"type": "service_account", "client_email": "reader@example.com", "private_key": pem("rsa")}
        return account | {"token_uri": f"{self.url}/token"}

    def answer(self, request):
        if request.path != "/token":
            known = request.headers.get("authorization", "").removeprefix("Bearer ") in self.tokens
            return self.list(request) if known else (401, {}, {"error": {"status": "UNAUTHENTICATED"}})
        form = dict(parse_qsl(request.body.decode()))
        if form["grant_type"] == "refresh_token":
            accepted = form["refresh_token"] == form["client_secret"] == SECRET
        else:
            key, audience = (
                jwt.Key.load(private_key("rsa").public_key(), "RS256"),
                "https://oauth2.googleapis.com/token",
            )
            accepted = jwt.decode(form["assertion"], key, ["RS256"], audience=audience)["scope"].endswith(self.scope)
        if not accepted:
            return 400, {}, {"error": "invalid_grant", "error_description": str(form)}
        self.tokens.append(f"{SECRET}-{len(self.requests)}")
        return {"access_token": self.tokens[-1], "expires_in": 3599, "token_type": "Bearer"}


class GoogleBusiness(Google):
    scope = "/business.manage"

    def __init__(self):
        super().__init__()
        self.towns, self.broken = {"1": "Austin"}, {}

    def source(self):
        user = {"client_id": "id", "client_secret": SECRET, "refresh_token": SECRET, "token_uri": f"{self.url}/token"}
        return {"kind": "google-business", "account": "accounts/7", "credentials": user, "api_url": self.url}

    def list(self, request):
        if request.path == "/v1/accounts/7/locations":
            assert "title" in request.query["readMask"]
            at = int(request.query.get("pageToken", 0))
            key, town = list(self.towns.items())[at]
            address = {"regionCode": "US", "administrativeArea": "TX", "locality": town}
            place = {"name": f"locations/{key}", "title": "Harbour Inn", "storefrontAddress": address}
            return {"locations": [place]} | ({"nextPageToken": str(at + 1)} if at + 1 < len(self.towns) else {})
        place = request.path.removeprefix("/v4/accounts/7/locations/").removesuffix("/reviews")
        if status := self.broken.get(place):
            return status, {}, {"error": {"code": status}}
        assert int(request.query["pageSize"]) <= 50
        own = [one for one in self.reviews if one.place == place]
        reviews, token = self.page(own, request.query.get("pageToken"), "changed")
        records = [
            {
                "name": f"accounts/7/locations/{place}/reviews/{one.id}",
                "reviewId": one.id,
                "reviewer": {"displayName": f"Author of {one.id}"},
                "starRating": ["ONE", "TWO", "THREE", "FOUR", "FIVE"][one.stars - 1],
                "createTime": stamp(one.written),
                "updateTime": stamp(one.changed),
                "reviewReply": {"comment": "Thank you."},
            }
            | ({"comment": one.text} if one.text else {})
            for one in reviews
        ]
        answer = {"reviews": records, "nextPageToken": token, "totalReviewCount": len(own)}
        return {name: value for name, value in answer.items() if value}


class GooglePlay(Google):
    scope = "/androidpublisher"

    def source(self):
        return {"kind": "google-play", "package": "com.example", "credentials": self.key_file(), "api_url": self.url}

    def list(self, request):
        assert request.path == "/androidpublisher/v3/applications/com.example/reviews"
        recent = [one for one in self.reviews if one.changed > now() - timedelta(7)]
        reviews, token = self.page(recent, request.query.get("token"), "changed")
        records = [
            {
                "reviewId": one.id,
                "authorName": f"Author of {one.id}",
                "comments": [
                    {
                        "userComment": {
                            "text": "\t" + one.text,
                            "starRating": one.stars,
                            "lastModified": {"seconds": str(int(one.changed.timestamp())), "nanos": 0},
                            "appVersionName": "2.1",
                        }
                    },
                    {"developerComment": {"text": "Thank you."}},
                ],
            }
            for one in reviews
        ]
        return ({"reviews": records} if records else {}) | (
            {"tokenPagination": {"nextPageToken": token}} if token else {}
        )


class AppStore(ReviewService):
    link_host, requests_left = None, 3499

    def source(self):
        key = {"issuer_id": "57246542-96fe", "key_id": "2X9R4HXF34", "private_key": pem("ec")}
        return {"kind": "app-store", "app": 682658836, "api_url": self.url, **key}

    def answer(self, request):
        token = request.headers["authorization"].removeprefix("Bearer ")
        key = jwt.Key.load(private_key("ec").public_key(), "ES256")
        claims = jwt.decode(token, key, ["ES256"], audience="appstoreconnect-v1")
        assert (claims["iss"], jwt.get_unverified_header(token)["kid"]) == ("57246542-96fe", "2X9R4HXF34")
        assert claims["exp"] - claims["iat"] <= 1200
        assert (request.path, request.query["sort"]) == ("/v1/apps/682658836/customerReviews", "-createdDate")
        reviews, cursor = self.page(self.reviews, request.query.get("cursor"))
        records = [
            {
                "type": "customerReviews",
                "id": one.id,
                "attributes": {
                    "rating": one.stars,
                    "title": "",
                    "body": one.text,
                    "reviewerNickname": f"Author of {one.id}",
                    "createdDate": one.written.isoformat(timespec="seconds"),
                    "territory": "GBR",
                },
            }
            for one in reviews
        ]
        links = {"next": f"{self.link_host or self.url}{request.path}?cursor={cursor}&limit=200"} if cursor else {}
        body = {"data": records, "links": links, "meta": {"paging": {"total": len(self.reviews), "limit": 200}}}
        return 200, {"X-Rate-Limit": f"user-hour-lim:3500;user-hour-rem:{self.requests_left};"}, body


class Trustpilot(ReviewService):
    def source(self):
        return {"kind": "trustpilot", "domain": "example.com", "api_key": SECRET, "api_url": self.url}

    def answer(self, request):
        if request.headers.get("apikey") != SECRET:
            return 401, {}, {"fault": {"faultstring": f"Invalid ApiKey {request.headers.get('apikey')}"}}
        if request.path == "/v1/business-units/find":
            return {"id": "46d6a890", "displayName": "Example"}
        if request.path == "/v1/business-units/46d6a890/all-reviews":
            reviews, token = self.page(self.reviews, request.query.get("pageToken"))
        else:
            assert (request.path, request.query["orderBy"]) == ("/v1/business-units/46d6a890/reviews", "createdat.desc")
            reviews, token = self.page(self.reviews, str((int(request.query["page"]) - 1) * self.page_size))[0], None
        records = [
            {
                "id": one.id,
                "stars": one.stars,
                "title": one.text[:12] + "…",
                "text": one.text,
                "createdAt": stamp(one.written),
                "updatedAt": one.edited and stamp(one.edited),
                "consumer": {"displayName": f"Author of {one.id}"},
                "location": None,
            }
            for one in reviews
        ]
        return {"reviews": records, "nextPageToken": token}
