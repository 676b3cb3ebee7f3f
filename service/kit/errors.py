"""The errors that only a service has. `api/problems.py` gives each its HTTP status."""

from ...engine.core.errors import InputError, WhystarsError


class NotFoundError(InputError):
    """Nothing has that id."""


class ConflictError(InputError):
    """The request is well formed, but the thing it names is not in a state to take it."""


class SignInError(WhystarsError):
    """No valid key or session came with the request."""


class ForbiddenError(WhystarsError):
    """The caller is known, and may not do this."""


class RateLimitError(WhystarsError):
    def __init__(self, message: str, seconds: int) -> None:
        super().__init__(message)
        self.seconds = seconds


class DiskFullError(WhystarsError):
    """There is no room to store anything more."""


class UnavailableError(WhystarsError):
    """The database or the broker is not ready."""
