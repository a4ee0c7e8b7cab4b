"""Prometheus metrics. Labels hold a route's pattern, never anything that a caller chose."""

import time
from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector

App = Callable[[Any, Any, Any], Awaitable[None]]
_BUCKETS = (0.001, 0.0025, 0.01, 0.05, 0.25, 1, 5, 30)


def measured(app: App, registry: CollectorRegistry) -> App:
    ProcessCollector(registry=registry)
    names = "hushrec_request_seconds", "Time to answer", ("route", "status")
    series = cache(Histogram(*names, buckets=_BUCKETS, registry=registry).labels)

    async def timed(scope: Any, receive: Any, send: Any) -> None:
        start = time.perf_counter()

        async def noting(message: Any) -> None:
            if status := message.get("status"):
                route = scope.get("path_template") or "other"
                series(route, status).observe(time.perf_counter() - start)
            await send(message)

        await app(scope, receive, noting)

    return timed
