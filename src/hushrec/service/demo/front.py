"""One port for the shop and the site. The site's application is the one that `serve` runs."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from socket import socket
from typing import Any

import uvicorn

from hushrec.service.demo.shop import PATH
from hushrec.service.metrics import App
from hushrec.service.server import configured

_ARRIVALS = 4


class Front:
    def __init__(self, site: App) -> None:
        self.shop: App | None = None  # until it opens
        self.arrivals: deque[str] = deque(maxlen=_ARRIVALS)
        self._site = site

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        path = scope.get("path", "")
        if self.shop and (path == "/" or f"{path}/".startswith(PATH)):
            await self.shop(scope, receive, send)
            return
        headers = dict(scope.get("headers", ()))
        if path.startswith("/v1/") and b"sec-fetch-mode" in headers:  # only browsers send it
            size = int(headers.get(b"content-length", 0))
            body = f", {size:,} bytes" if size else ""
            self.arrivals.appendleft(f"{scope['method']} {path}{body}")
        await self._site(scope, receive, send)


@contextmanager
def serving(front: Front, listener: socket) -> Iterator[threading.Thread]:
    """Calls wait at the listener until the server is up."""
    server = uvicorn.Server(configured(front, timeout_graceful_shutdown=2))
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield thread
    finally:
        server.should_exit = True
        thread.join()
