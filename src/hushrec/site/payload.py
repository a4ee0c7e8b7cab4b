"""Bytes that many callers fetch: compressed once, and not sent again to one who has them."""

import gzip
import hashlib
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from litestar import Request, Response


class Payload:
    def __init__(self, data: bytes) -> None:
        self.data, self.tag = data, hashlib.sha256(data).hexdigest()

    @cached_property
    def gzipped(self) -> bytes:
        return gzip.compress(self.data, 6, mtime=0)

    def reply(
        self, request: Request[Any, Any, Any], media_type: str, headers: Mapping[str, str]
    ) -> Response[bytes]:
        """The tag is weak, as it names both the plain and the compressed form."""
        sent = {"ETag": f'W/"{self.tag}"', "Vary": "Accept-Encoding", "Cache-Control": "no-cache"}
        sent |= headers
        if f'"{self.tag}"' in request.headers.get("if-none-match", ""):
            return Response(b"", headers=sent, media_type=media_type, status_code=304)
        if "gzip" not in request.headers.get("accept-encoding", ""):
            return Response(self.data, headers=sent, media_type=media_type)
        sent["Content-Encoding"] = "gzip"
        return Response(self.gzipped, headers=sent, media_type=media_type)
