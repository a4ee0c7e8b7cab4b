"""What hushrec raises on purpose. A message is one line that names the cause and the fix."""


class HushrecError(Exception):
    """The base of every error that a caller can act on."""

    status = 500  # over HTTP


class InputError(HushrecError, ValueError):
    """A file, frame or setting cannot be used as given."""

    status = 400


class RefusedError(HushrecError):
    """A party will not take a step, because it would break the protocol or the budget."""

    status = 409


class BehindError(RefusedError):
    """A node has just started, and must hear from both peers before it takes a step."""

    status = 428


class DeniedError(HushrecError):
    """The caller's key, ticket or signature does not allow this."""

    status = 403


class NotFoundError(HushrecError):
    """What was asked for does not exist, or not yet."""

    status = 404


class UnavailableError(HushrecError):
    """Another party, or the database, cannot be reached. The same call may work later."""

    status = 503


class BusyError(UnavailableError):
    """The caller is over a party's limit on its request rate."""

    status = 429


class VerificationError(HushrecError):
    """A signature, seal or proof does not hold, so what it covers must not be used."""

    status = 422


def missing_extra(what: str, extra: str) -> InputError:
    return InputError(f"{what} needs an extra: in hushrec's folder, run pip install '.[{extra}]'")
