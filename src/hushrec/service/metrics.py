"""Prometheus metrics. Labels hold a route's pattern, never anything that a caller chose."""

import time
from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any

from prometheus_client import CollectorRegistry, Gauge, Histogram, ProcessCollector

from hushrec.site import account
from hushrec.site.site import Site

App = Callable[[Any, Any, Any], Awaitable[None]]
_BUCKETS = (0.001, 0.0025, 0.01, 0.05, 0.25, 1, 5, 30)


class Metrics:
    def __init__(self, site: Site | None) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        names = "hushrec_request_seconds", "Time to answer", ("route", "status")
        self._series = cache(Histogram(*names, buckets=_BUCKETS, registry=self.registry).labels)
        if site:
            self._gauge("budget_used", "Fraction of the year's budget", lambda: _budget_used(site))
            self._gauge("held_up", "1 if rounds or fitting fail", lambda: bool(site.chores.problem))

    def around(self, app: App) -> App:
        async def timed(scope: Any, receive: Any, send: Any) -> None:
            if scope["type"] != "http":
                return await app(scope, receive, send)
            start = time.perf_counter()

            async def noting(message: Any) -> None:
                if status := message.get("status"):
                    series = self._series(scope.get("path_template") or "other", status)
                    series.observe(time.perf_counter() - start)
                await send(message)

            return await app(scope, receive, noting)

        return timed

    def _gauge(self, name: str, meaning: str, read: Callable[[], float]) -> None:
        Gauge(f"hushrec_{name}", meaning, registry=self.registry).set_function(read)


def _budget_used(site: Site) -> float:
    with site.database.reading() as tx:
        return site.home.budget.used(account.spent(tx), time.time())
