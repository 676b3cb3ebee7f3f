"""What a digest says, apart from how it is shown. Every string here is plain text, which each format must escape."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from ....engine.core.errors import WhystarsError

LONGEST_LINE, LONGEST_PARAGRAPH = 500, 1500
_UNSEEN = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
"""Spaces, line breaks, control characters, and the marks that turn round the text after them."""


def one_line(text: str, longest: int = LONGEST_LINE) -> str:
    """On one line, a reviewer's words can pass neither for a mail header nor for a part of the digest."""
    line = _UNSEEN.sub(" ", text).strip()
    return line if len(line) <= longest else line[: longest - 1] + "…"


Line = Annotated[str, AfterValidator(lambda text: one_line(text))]
Paragraph = Annotated[str, AfterValidator(lambda text: one_line(text, LONGEST_PARAGRAPH))]


class Quote(BaseModel):
    text: Line
    credit: Line = Field(description="The review's rating, place and date.", examples=["2 of 5, 31 Mar 2026"])


class Point(BaseModel):
    title: Line = Field(examples=["Service"])
    text: Paragraph = Field("", examples=["3 of the 12 reviews complain about it."])
    quotes: list[Quote] = []
    link: str | None = Field(None, examples=["https://whystars.example.com/datasets/d41c7e09b2a6f358/results/themes"])


class Section(BaseModel):
    title: Line = Field(examples=["Complaints"])
    text: Line = Field("", examples=["In the new reviews."])
    points: list[Point] = []
    link: str | None = Field(None, examples=["https://whystars.example.com/datasets/d41c7e09b2a6f358/results/themes"])
    headline: Line | None = Field(
        None, description="Its news in a few words, for the subject. Null if it has none.", examples=["12 new reviews"]
    )
    is_urgent: bool = False


class Message(BaseModel):
    subject: Line = Field(examples=["Harbour Inn: 12 new reviews"])
    title: Line = Field(examples=["Harbour Inn"])
    scope: Line = Field(description="Which reviews it covers.", examples=["Guest reviews: Harbour Inn."])
    sections: list[Section]
    footer: Line = Field(examples=["Sent by whystars every week."])


class NotSentError(WhystarsError):
    """The message certainly did not arrive. `seconds` is how long the other side asked to be left alone."""

    def __init__(self, message: str, *, is_temporary: bool, seconds: float | None = None) -> None:
        super().__init__(message)
        self.is_temporary, self.seconds = is_temporary, seconds


class UnconfirmedError(WhystarsError):
    """The whole message went out, and no answer came back."""
