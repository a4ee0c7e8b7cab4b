"""What hushrec raises on purpose. A message is one line that names the cause and the fix."""


class HushrecError(Exception):
    """The base of every error that a caller can act on."""


class InputError(HushrecError, ValueError):
    """A file, frame or setting cannot be used as given."""


class RefusedError(HushrecError):
    """A party will not take a step, because it would break the protocol or the budget."""
