"""Checks each argument of the library's public functions against its type, as REST checks a request."""

import functools
import inspect
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Annotated, Any, get_type_hints

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from ..core.errors import InputError

CONFIG = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
TABLES = ("source", "gold", "measures")
"""Arguments that may be a file or any kind of frame. The functions that read them check them."""
LIBRARY_TYPES = {"limit": Annotated[int, Field(ge=1)]}
"""Replaces the annotation: a limit's upper bound protects a server, and the library needs none."""
REMEDIES = {
    "fit": "Give the result of whystars.fit or whystars.load",
    "fits": "Give a dict of fits by name",
    "folder": "Give the path of a saved model",
    "previous": "Give a fit, or the path of a saved one",
    "aspects": "Give a pack's name, the path of a TOML file, or a dict of aspects by id",
    "encoder": "Give a name on the Hugging Face hub, a folder, or 'none'",
    "topics": "Give a list of topic ids",
}


def checked(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a function to raise `InputError` for a wrong argument, and to convert a near miss, such as a date as text.

    pydantic's `validate_call` does not serve: it resolves every annotation, and those of tables name pandas, which
    need not be installed.
    """
    signature = inspect.signature(function)

    @functools.cache
    def validator(name: str) -> TypeAdapter[Any]:
        annotation = LIBRARY_TYPES.get(name, signature.parameters[name].annotation)
        holder = SimpleNamespace(__annotations__={name: annotation})
        kind = get_type_hints(holder, function.__globals__, include_extras=True)[name]
        # Inside a tuple, because pydantic refuses a config for a bare model or dataclass.
        return TypeAdapter(tuple[kind], config=CONFIG)  # type: ignore[valid-type]

    def check(name: str, value: Any) -> Any:
        try:
            [valid] = validator(name).validate_python([value])
            return list(valid) if isinstance(valid, Iterator) else valid
        except ValidationError as error:
            shown = f"{value!r:.80}" if isinstance(value, str | int | float | None) else f"this {type(value).__name__}"
            remedy = REMEDIES.get(name, error.errors()[0]["msg"])
            raise InputError(f"{function.__name__} cannot take {shown} as {name}. {remedy}.") from error

    @functools.wraps(function)
    def call(*values: Any, **named: Any) -> Any:
        bound = signature.bind(*values, **named)
        for name, value in bound.arguments.items():
            is_settings = signature.parameters[name].kind == inspect.Parameter.VAR_KEYWORD  # FitSettings checks these.
            if name not in TABLES and not is_settings:
                bound.arguments[name] = check(name, value)
        return function(*bound.args, **bound.kwargs)

    call.__module__ = __name__.partition(".")[0]  # pickle looks for the wrapper in the top-level package.
    return call
