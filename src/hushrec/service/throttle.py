"""The limit on each caller's request rate.

No address is kept. A hash under a key of this process picks one of a fixed number of slots, and a
slot holds only the time at which its allowance will be whole again.
"""

import hashlib
import math
import re
import secrets
import time
from array import array
from collections.abc import Callable, Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

import msgspec
from litestar.concurrency import sync_to_thread

from hushrec.client.transport import Problem
from hushrec.errors import BusyError, UnavailableError
from hushrec.service.metrics import App
from hushrec.site import api_keys
from hushrec.site.site import Site

_MINUTE = 60
_SLOT_BYTES = 2  # 65,536 slots
_KEYS_KEPT = 1  # seconds
# Another party's calls, which prove who sent them. Only those that are turned away count.
_PROTOCOL = re.compile(r"/v1/(step|tokens/peers/.+)")
_TURNED_AWAY = 400, 403, 405, 413, 422


class Allowances:
    """A minute's requests may come at once, and the allowance grows back evenly."""

    def __init__(self, a_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._cost, self._clock = _MINUTE / a_minute, clock
        self._key = secrets.token_bytes(32)
        self._whole_at = array("d", [-math.inf]) * 256**_SLOT_BYTES

    def slot(self, caller: bytes) -> int:
        digest = hashlib.blake2b(caller, digest_size=_SLOT_BYTES, key=self._key).digest()
        return int.from_bytes(digest)

    def wait(self, slot: int) -> int:
        """Whole seconds until a request is allowed."""
        owed = self._whole_at[slot] - self._clock() + self._cost - _MINUTE
        return math.ceil(max(owed - self._cost / 1000, 0))  # less the sums' rounding

    def charge(self, slot: int) -> None:
        self._whole_at[slot] = max(self._whole_at[slot], self._clock()) + self._cost


class Callers:
    """Who sent a request. Only this machine and the listed proxies may speak for someone else."""

    def __init__(self, proxies: Sequence[str]) -> None:
        self._proxies = [ip_network(proxy, strict=False) for proxy in proxies]

    def of(self, scope: Any) -> bytes | None:
        """None for this machine's or a proxy's own request."""
        peer = scope["client"][0] if scope.get("client") else "127.0.0.1"
        forwarded = [value for name, value in scope["headers"] if name == b"x-forwarded-for"]
        if peer == "127.0.0.1" and not forwarded:
            return None
        hops = b",".join(forwarded).decode("latin-1").split(",") if forwarded else []
        # Each proxy appends its own caller, so whatever stands before a stranger may be made up.
        for hop in reversed([*hops, peer]):
            if (address := _address(hop.strip())) is None:
                return b"unknown"
            if not (address.is_loopback or any(address in proxy for proxy in self._proxies)):
                return address.packed[:8]  # one IPv6 subscriber has a whole /64
        return None


class _KnownKeys:
    """Read once a second at the most, so that made-up keys cannot keep the database busy."""

    def __init__(self, site: Site) -> None:
        self._site, self._read_at = site, -math.inf
        self._owner = api_keys.hash_of(site.home.owner_key)
        self._hashes: set[bytes] = set()

    async def sent_with(self, scope: Any) -> bool:
        if not (header := dict(scope["headers"]).get(b"authorization")):
            return False
        if time.monotonic() > self._read_at + _KEYS_KEPT:
            self._read_at = time.monotonic()
            await sync_to_thread(self._read)
        sent = api_keys.hash_of(header.decode("latin-1").partition(" ")[2].strip())
        return sent == self._owner or sent in self._hashes

    def _read(self) -> None:
        with suppress(UnavailableError), self._site.database.reading() as tx:
            self._hashes = api_keys.hashes(tx)


def throttled(app: App, site: Site) -> App:
    settings = site.home.settings
    if not settings.requests_a_minute:
        return app
    allowances, callers = Allowances(settings.requests_a_minute), Callers(settings.proxies)
    keys = _KnownKeys(site)

    async def limited(scope: Any, receive: Any, send: Any) -> None:
        caller = callers.of(scope) if scope["type"] == "http" else None
        if caller is None or await keys.sent_with(scope):
            return await app(scope, receive, send)
        protocol = bool(_PROTOCOL.fullmatch(scope["path"]))
        slot = allowances.slot(bytes([protocol]) + caller)

        async def charging_strangers(message: Any) -> None:
            if message.get("status") in _TURNED_AWAY:
                allowances.charge(slot)
            await send(message)

        if wait := allowances.wait(slot):
            return await _refuse(send, settings.requests_a_minute, wait)
        if not protocol:
            allowances.charge(slot)
        return await app(scope, receive, charging_strangers if protocol else send)

    return limited


def _address(text: str) -> IPv4Address | IPv6Address | None:
    """Some proxies add the caller's port."""
    with_port = re.fullmatch(r"\[(.+)\](?::\d+)?|([\d.]+):\d+", text)
    try:
        address = ip_address(with_port[1] or with_port[2] if with_port else text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


async def _refuse(send: Any, a_minute: int, wait: int) -> None:
    problem = f"over {a_minute:,} requests a minute came from this address; try again in {wait} s"
    body = msgspec.json.encode(Problem(problem))
    headers = [
        (b"content-type", b"application/json"),
        (b"content-length", b"%d" % len(body)),
        (b"cache-control", b"no-store"),
        (b"retry-after", b"%d" % wait),
    ]
    await send({"type": "http.response.start", "status": BusyError.status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
