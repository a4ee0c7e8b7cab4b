"""Calls to another party. Its errors come back as the same hushrec errors."""

import io
import random
import ssl
import time
from typing import Any

import httpx
import msgspec

from hushrec import errors
from hushrec.protocols.network import checked_url, is_loopback

_MOST_WAITED = 30  # seconds in one call, for a party that asks for a slower rate
_ERRORS = {
    error.status: error
    for error in (
        errors.BehindError,
        errors.BusyError,
        errors.DeniedError,
        errors.NotFoundError,
        errors.RefusedError,
        errors.VerificationError,
    )
}


class Problem(msgspec.Struct):
    """The body of every error."""

    error: str


class Transport:
    def __init__(
        self,
        url: str,
        certificate: str = "",
        key: str = "",
        timeout: float = 600,
        largest_reply: int | None = None,
    ) -> None:
        """`largest_reply` is in bytes, once decompressed."""
        self._largest_reply = largest_reply
        self.url, self._patience = checked_url(url), min(timeout, _MOST_WAITED)
        self._http = httpx.Client(
            base_url=self.url,
            verify=_trusting(certificate)
            if url.startswith("https")
            else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            timeout=httpx.Timeout(timeout, connect=10),
            trust_env=not is_loopback(httpx.URL(url).host),  # plain HTTP must not reach a proxy
        )
        self.use_key(key)

    def use_key(self, key: str) -> None:
        if not (key.isascii() and key.isprintable()) or key != key.strip():
            raise errors.InputError("that is not a key; copy it again, without spaces or line ends")
        self._http.headers.pop("Authorization", None)
        if key:
            self._http.headers["Authorization"] = f"Bearer {key}"

    def send(self, method: str, path: str, **options: Any) -> httpx.Response:
        try:
            response = self._paced(method, path, options)
        except httpx.RequestError as error:
            raise errors.UnavailableError(
                f"{self.url} cannot be reached ({error or type(error).__name__}); check that it is"
                " running and that its certificate is the pinned one, then try again"
            ) from None
        if response.status_code in (200, 304):
            return response
        status = response.status_code
        try:
            message = msgspec.json.decode(response.content, type=Problem).error
        except (ValueError, RecursionError):
            if status == errors.BusyError.status:  # from a proxy
                raise errors.BusyError(f"{self.url} takes no more requests; try later") from None
            raise errors.UnavailableError(
                f"{self.url} answered {status}; check the address"
            ) from None
        raise _ERRORS.get(status, errors.InputError if status < 500 else errors.UnavailableError)(
            message
        )

    def call(self, method: str, path: str, body: object = None, *, reply: Any = Any) -> Any:
        """JSON in, JSON out."""
        content = None if body is None else msgspec.json.encode(body)
        headers = {"Content-Type": "application/json"}
        return self.decoded(self.send(method, path, content=content, headers=headers), reply)

    def decoded(self, response: httpx.Response, reply: Any) -> Any:
        try:
            return msgspec.json.decode(response.content, type=reply)
        except (ValueError, RecursionError):
            raise errors.UnavailableError(
                f"{self.url} did not answer as hushrec does; check the address and its release"
            ) from None

    def close(self) -> None:
        self._http.close()

    def _paced(self, method: str, path: str, options: dict[str, Any]) -> httpx.Response:
        """A call that got 429 was not acted on, so any call may be repeated."""
        left = self._patience
        while True:
            response = self._request(method, path, options)
            if response.status_code != errors.BusyError.status:
                return response
            asked = response.headers.get("Retry-After", "")
            wait = max(float(asked), 1) if asked.isdecimal() else 1
            wait *= random.uniform(1, 1.25)  # so that callers do not all return at once
            if (left := left - wait) < 0:
                return response
            time.sleep(wait)

    def _request(self, method: str, path: str, options: dict[str, Any]) -> httpx.Response:
        if self._largest_reply is None:
            return self._http.request(method, path, **options)
        body = io.BytesIO()
        with self._http.stream(method, path, **options) as arriving:
            for piece in arriving.iter_bytes():
                if body.tell() + len(piece) > self._largest_reply:
                    raise errors.UnavailableError(
                        f"{self.url} answered with over {self._largest_reply:,} bytes; check the"
                        " address and its release"
                    )
                body.write(piece)
        response = httpx.Response(arriving.status_code, content=body.getvalue())
        response.headers = arriving.headers  # only now, or it would be decompressed twice
        return response


def _trusting(certificate: str) -> ssl.SSLContext:
    context = ssl.create_default_context()
    try:
        if certificate:
            context.load_verify_locations(cadata=certificate)
    except (ssl.SSLError, TypeError):
        raise errors.InputError("a pinned certificate is damaged; get the file again") from None
    return context
