"""The schema of a scored review. It is only for the OpenAPI document: answers are the scorer's own dicts."""

from typing import Any

from fastapi import Response
from pydantic import BaseModel, Field
from pydantic_core import to_json


class Mentioned(BaseModel):
    mention: float = Field(description="The probability that the review discusses the topic.")
    sentiment: float | None = Field(description="From -1 to 1. Null where `mention` is under 0.01.")
    complaint: float = Field(description="The probability that it complains about the topic.")
    praise: float = Field(description="The probability that it praises the topic.")


class Scored(BaseModel):
    id: str | None
    predicted_rating: float | None
    aspects: dict[str, Mentioned] | None = Field(description="By topic id.")
    themes: list[str] | None = Field(description="The ids of the themes that it has. Empty for a fit from words alone.")
    watch: list[str] | None = Field(description="The kinds of grave matter in it. Null for a fit from words alone.")
    subratings: dict[str, float | None] | None = Field(description="Null unless the fitted reviews had sub-ratings.")
    implied_subratings: dict[str, float | None] | None = Field(None, description="In their place, from the text alone.")
    error: str | None = Field(None, description="Only for a review that cannot be read. Its results are null.")


def scores_response(scores: list[dict[str, Any]]) -> Response:
    return Response(to_json(scores, inf_nan_mode="null"), media_type="application/json")
