"""A report's row that ranks a topic or theme, and so carries the precision of its spot check."""

from abc import abstractmethod
from typing import NamedTuple

from pydantic import BaseModel, Field

from .report import Estimate


class Ranked(NamedTuple):
    id: str
    is_theme: bool = False
    claim: str | None = None
    """Which of its sentences rank it. By default, those by which the fit's topics cost stars."""


class CheckedRow(BaseModel):
    precision: Estimate | None = Field(
        None,
        exclude_if=lambda value: value is None,
        description="The share of its sentences that a spot check on the server found right. Absent if not checked.",
    )

    @abstractmethod
    def ranked(self) -> Ranked: ...
