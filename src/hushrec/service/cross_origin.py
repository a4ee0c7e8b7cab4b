"""Which routes a page on another origin may call. None of them reads a cookie."""

import re
from typing import Any

from hushrec.protocols.stamp import STAMP_HEADER
from hushrec.service.metrics import App

_OPEN = re.compile(
    r"/web/.*\.(js|css)"
    r"|/v1/(bundle|neighbours|model|recommend|similar|popular|latest|backups/\w+|ledger/\w+"
    r"|notice|round|rounds|uploads|withdrawals|tickets/used|columns|profiles|answer"
    r"|tokens/(terms|exchange|list|collections|people|held(/consent|/erase)?)"
    r"|lists|join|offers|claims(/\d+)?|me(/[\w./]*)?)"
)
# Browsers refuse "*" for a request that carries cookies.
_ALLOWED = [
    (b"access-control-allow-origin", b"*"),
    (b"access-control-expose-headers", f"{STAMP_HEADER}, Retry-After".encode()),
]
_PREFLIGHT = [
    (b"access-control-allow-methods", b"GET, POST, PATCH, DELETE"),
    (b"access-control-allow-headers", b"Authorization, Content-Type"),
    (b"access-control-max-age", b"7200"),
]


def cross_origin(app: App) -> App:
    async def opened(scope: Any, receive: Any, send: Any) -> None:
        async def allowing(message: Any) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_ALLOWED]
            await send(message)

        if scope["type"] != "http" or not _OPEN.fullmatch(scope["path"]):
            await app(scope, receive, send)
        elif scope["method"] == "OPTIONS":
            await allowing({"type": "http.response.start", "status": 204, "headers": _PREFLIGHT})
            await send({"type": "http.response.body"})
        else:
            await app(scope, receive, allowing)

    return opened
