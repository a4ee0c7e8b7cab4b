"""Bounds on the memory that one request can take, where the libraries set none."""

from typing import Any

import msgspec
from litestar import Request
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from hushrec.client.transport import Problem
from hushrec.errors import InputError

LARGEST_HEAD = 64 << 10  # bytes of the address and headers
LARGEST_BODY = 1 << 20  # bytes, unless a route says otherwise

_TOO_LARGE = msgspec.json.encode(
    Problem(f"the address and headers are over {LARGEST_HEAD:,} bytes; send less")
)
_REFUSAL = (
    b"HTTP/1.1 431 Request Header Fields Too Large\r\ncontent-type: application/json\r\n"
    b"content-length: %d\r\nconnection: close\r\n\r\n%s" % (len(_TOO_LARGE), _TOO_LARGE)
)


class BoundedProtocol(HttpToolsProtocol):
    """httptools would collect a header for as long as it keeps coming."""

    _pending = 0  # bytes since the parser last handed something on

    def data_received(self, data: bytes | memoryview) -> None:
        start = 0
        while start < len(data) and not self.transport.is_closing():
            piece = data[start : start + LARGEST_HEAD - self._pending]
            start += len(piece)
            self._pending += len(piece)
            super().data_received(piece)
            if self._pending >= LARGEST_HEAD and not self.transport.is_closing():
                self.transport.write(_REFUSAL)
                self.transport.close()

    def on_headers_complete(self) -> None:
        self._pending = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._pending = 0
        super().on_body(body)


class BoundedRequest(Request[Any, Any, Any]):
    async def json(self) -> Any:
        """A large body is checked as it is parsed: as plain lists it could grow 25-fold."""
        if len(body := await self.body()) <= LARGEST_BODY:
            return await super().json()
        form = self.route_handler.parsed_fn_signature.parameters["data"].annotation
        try:
            return msgspec.json.decode(body, type=form, strict=False)
        except ValueError as error:
            raise InputError(f"{str(error)[:200]}; /openapi.json describes this API") from None
