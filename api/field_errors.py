"""pydantic's complaints about a request, as one plain sentence for each field."""

from collections.abc import Mapping, Sequence
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field

from ..engine.core.formats import listed

MOST_FIELDS = 5
LIMITS = {
    "greater_than": "more than {gt}",
    "greater_than_equal": "{ge} or more",
    "less_than": "less than {lt}",
    "less_than_equal": "{le} or less",
    "string_too_short": "{min_length} or more characters",
    "string_too_long": "at most {max_length} characters",
    "too_short": "at least {min_length}",
    "too_long": "at most {max_length}",
    "literal_error": "{expected}",
    "enum": "{expected}",
}
"""What is wanted, by pydantic's type of error."""
KINDS = {
    "int": "a whole number",
    "float": "a number",
    "finite": "a number",
    "bool": "true or false",
    "string_type": "text",
    "date": "a date such as 2024-03-31",
    "url": "a full address, such as https://example.com/page",
    "list": "a list",
    "tuple": "a list",
    "dict": "an object",
    "model": "an object",
    "json": "valid JSON",
}
"""The same for a value of the wrong kind, by how the type of error begins."""
SENTENCES = {"missing": "This is needed. Fill it in.", "extra_forbidden": "There is no such field. Leave it out."}

Fault = Mapping[str, Any]


class FieldError(BaseModel):
    field: str = Field(description="The parameter, or the path in the body. Empty for the whole.", examples=["topics"])
    message: str = Field(examples=["Give 128 or less."])


def field_errors(error: RequestValidationError) -> list[FieldError]:
    by_field: dict[str, list[Fault]] = {}
    for fault in error.errors():
        by_field.setdefault(_field(fault, error.body), []).append(fault)
    # A value that may take several forms fails each of them. A fault within it is in the form that was meant.
    first = list(by_field)[: 10 * MOST_FIELDS]
    deepest = [field for field in first if not any(other.startswith(f"{field}.") for other in first)]
    return [
        FieldError(field=_sendable(field[:200]), message=_sendable(_message(by_field[field])))
        for field in deepest[:MOST_FIELDS]
    ]


def _sendable(text: str) -> str:
    """JSON can bring half of a surrogate pair, which UTF-8 cannot send back."""
    return text.encode(errors="replace").decode()


def _field(fault: Fault, body: Any) -> str:
    """pydantic's path also names the forms that it tried, as in `topics.constrained-int`. Those are not in the body."""
    source, *steps = fault["loc"]
    if source != "body" or not isinstance(body, dict | list):
        return next((step for step in steps if isinstance(step, str)), "")
    path = []
    for place, step in enumerate(steps, 1):
        is_index = isinstance(body, list) and isinstance(step, int) and step < len(body)
        if is_index or (isinstance(body, dict) and step in body):
            path.append(step)
            body = body[step]
        elif place == len(steps) and fault["type"] == "missing":
            path.append(step)
    return ".".join(map(str, path))


def _message(faults: Sequence[Fault]) -> str:
    wanted = []
    for fault in faults:
        kind = fault["type"]
        if kind in LIMITS:
            wanted.append(LIMITS[kind].format(**fault["ctx"]))
        elif start := next((start for start in KINDS if kind.startswith(start)), None):
            wanted.append(KINDS[start])
        else:
            return SENTENCES.get(kind) or fault["msg"].removeprefix("Value error, ").rstrip(".") + "."
    return f"Give {listed(list(dict.fromkeys(wanted)), 'or')}."
