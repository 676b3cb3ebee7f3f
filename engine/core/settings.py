"""What a user can choose about a fit. The library, the command line and REST share this one schema."""

import os
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from .errors import InputError

MAX_TOPICS = 128
DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NO_ENCODER = "none"

ModelName = Literal["aspects", "sentence-lda", "sticky-lda", "lda", "seeded-lda", "factorial-lda"]
Prior = Annotated[float, Field(ge=1e-4, le=1e3)]


class Aspect(BaseModel):
    """A subject to look for. Give any of the three, in any language."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, json_schema_extra={"examples": [{"about": "Finding a space, and what it costs."}]}
    )

    about: str = Field("", description="A sentence that describes it.")
    seeds: list[str] = Field([], description="Words that point to it. A * at the end matches any ending.")
    examples: list[str] = Field([], description="Things that a customer might write about it.")


GivenAspects = dict[str, list[str] | Aspect]
"""By id. A list stands for an aspect's seeds."""


def default_encoder() -> str:
    return os.environ.get("WHYSTARS_ENCODER", "").strip() or DEFAULT_ENCODER


class FitSettings(BaseModel):
    """Every field is optional. Where one is null, the model chooses."""

    model_config = ConfigDict(extra="forbid", frozen=True, json_schema_extra={"examples": [{"aspects": "hotels"}]})

    model: ModelName = "aspects"
    topics: Annotated[int, Field(ge=2, le=MAX_TOPICS)] | Literal["auto"] | None = Field(
        None, description="All topics, seeded ones included. `auto` picks the number by held-out fit."
    )
    aspects: str | GivenAspects | None = Field(
        None, description="A built-in pack's name, `none`, or each aspect by its id: its seed words, or a table."
    )
    encoder: str | None = Field(
        None,
        min_length=1,
        description="aspects: the sentence encoder, or `none` to fit from words alone.",
    )
    chains: int = Field(4, ge=1, le=16)
    sweeps: int | None = Field(
        None, ge=1, le=100_000, description="Sweeps per chain, warm-up included. By default, until converged."
    )
    sample: Annotated[int, Field(ge=1_000)] | Literal["all"] | None = Field(
        None, description="aspects: the most reviews to learn from. Every review is read and counted in any case."
    )
    seed: int = Field(0, ge=0, lt=2**63)
    use_rating: bool = Field(True, description="False fits topics alone, without drivers.")
    preset: Literal["paper"] | None = Field(None, description="The preprocessing and priors of the model's paper.")
    share_prior: Prior | None = Field(None, description="Dirichlet weight of each topic in a document.")
    word_prior: Prior | None = Field(None, description="Dirichlet weight of each word in a topic.")
    seed_weight: float | None = Field(
        None, ge=0, le=100, description="seeded-lda: a seed's extra weight, as a share of the number of reviews."
    )
    stickiness: Literal["constant", "length"] = Field(
        "constant", description="sticky-lda: whether stickiness depends on the review's number of sentences."
    )
    subrating_aspects: dict[str, str] | None = Field(
        None, description="factorial-lda: the aspect id that each sub-rating informs."
    )


def checked_settings(**values: Any) -> FitSettings:
    """Settings from a user's values, where None means the default, or one message about the first that is wrong."""
    try:
        return FitSettings(**{name: value for name, value in values.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        name, remedy = first["loc"][0], first["msg"]
        if first["type"] == "extra_forbidden":
            raise InputError(
                f"There is no setting called {name}. Choose from {', '.join(FitSettings.model_fields)}, "
                "or name columns in read_reviews."
            ) from error
        if name == "topics":
            remedy = f"Give a whole number from 2 to {MAX_TOPICS}, or auto"
        if name == "sample":
            remedy = "Give a whole number from 1,000 up, or all"
        raise InputError(f"The setting {name} cannot be {first['input']!r}. {remedy}.") from error
