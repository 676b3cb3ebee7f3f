"""The one family of errors. A message names the cause and the remedy."""


class WhystarsError(Exception):
    """Something went wrong that a user can be told about in one message."""


class InputError(WhystarsError):
    """A file, setting or request cannot be used as it is."""


class LimitError(InputError):
    """The input is past a stated limit."""


class ScratchError(WhystarsError):
    """A scratch file cannot be written, usually because the temporary folder is full."""


class EncoderUnavailableError(WhystarsError):
    """The sentence encoder cannot be downloaded, read or run."""
