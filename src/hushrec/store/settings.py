"""A party's settings.toml."""

import json
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from hushrec.data.output import read_bytes
from hushrec.errors import InputError
from hushrec.privacy.budget import DEFAULT_EPSILON, Budget

DEFAULT_PEOPLE = 100_000


class ServerSettings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    mode: Literal["shares", "encrypted", "tokens", "consent", "cohorts"] = "shares"
    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=1, le=65535)] = 8700
    tls_certificate: str = ""
    tls_key: str = ""
    database: str = ""
    requests_a_minute: Annotated[int, Meta(ge=0, le=10**7)] = 6000
    proxies: tuple[str, ...] = ()
    epsilon: float = DEFAULT_EPSILON
    people: Annotated[int, Meta(ge=1)] = DEFAULT_PEOPLE
    schedule: bool = True
    releases_a_year: Annotated[int, Meta(ge=1, le=20)] = 4
    working_set: Annotated[int, Meta(ge=1, le=10_000)] = 4000
    model: Literal["ease", "pearson", "clusters", "neighbours"] = "ease"
    tau_seconds: Annotated[int, Meta(ge=2)] = 900
    refresh_seconds: Annotated[int, Meta(ge=0)] = 60
    retention_days: Annotated[int, Meta(ge=1, le=36_500)] = 730
    item_collections: Literal["own", "synchronised", "supplier"] = "own"
    user_collections: Literal["device", "friends", "vendor"] = "device"
    ranking: Literal["device", "vendor"] = "device"
    minting: Literal["keyed", "random"] = "keyed"

    def __post_init__(self) -> None:
        Budget.for_people(self.epsilon, self.people)
        for proxy in self.proxies:
            ip_network(proxy, strict=False)
        if self.user_collections == "vendor" and self.ranking == "device":
            raise InputError('a vendor that holds the collections must rank: ranking = "vendor"')

    @property
    def budget(self) -> Budget:
        return Budget.for_people(self.epsilon, self.people)

    @property
    def holds_members(self) -> bool:
        return self.mode in ("consent", "cohorts")

    def of_the_party(self) -> dict[str, object]:
        """Those that all its processes must agree on."""
        settings = msgspec.structs.asdict(self)
        return {name: settings[name] for name in ("mode", *_SITE_COMMENTS[self.mode])}

    def as_toml(self, role: str) -> str:
        comments = _COMMENTS | (_SITE_COMMENTS[self.mode] if role == "site" else {})
        values = {name: json.dumps(getattr(self, name), ensure_ascii=False) for name in comments}
        return "".join(f"{comments[name]}{name} = {value}\n" for name, value in values.items())


_COMMENTS = {
    "mode": "",
    "host": "\n# Where to listen. Any address but this machine's own needs TLS.\n",
    "port": "",
    "tls_certificate": "\n# PEM files, relative to this folder. Without them, plain HTTP.\n",
    "tls_key": "",
    "database": "\n# A PostgreSQL URL, or nothing for SQLite in this folder.\n",
    "requests_a_minute": "\n# From one address without an API key. 0 is no limit.\n",
    "proxies": "\n# Addresses or networks whose X-Forwarded-For is believed, beside loopback\n",
}
_SHARES_COMMENTS = {
    "epsilon": "\n# The year's budget, and the most people expected. network.json has its own.\n",
    "people": "",
    "schedule": "\n# For a network's first site, once `round open` has begun the first round.\n",
    "releases_a_year": "",
    "working_set": "",
}
_CONSENT_COMMENTS = {
    "model": "\n# ease, pearson, clusters or neighbours\n",
    "tau_seconds": "\n# How long decrypted histories may stay in memory after a logged access\n",
    "refresh_seconds": "\n# The least time between fits to new events\n",
    "retention_days": "\n# Older events are deleted\n",
}
_TOKENS_COMMENTS = {
    "item_collections": "\n# own, synchronised with other vendors, or held by a supplier\n",
    "user_collections": "\n# device, friends (devices swap tokens too), or vendor (by consent)\n",
    "ranking": "\n# device, or vendor, which is then shown the whole collection\n",
    "minting": "\n# keyed or random. It cannot change once there is a catalog.\n",
}
_SITE_COMMENTS = {
    "shares": _SHARES_COMMENTS,
    "encrypted": {},
    "tokens": _TOKENS_COMMENTS,
    "consent": _CONSENT_COMMENTS,
    "cohorts": _CONSENT_COMMENTS,
}


def read_settings(path: Path) -> ServerSettings:
    data = read_bytes(path, "a folder that `hushrec init` made", 1 << 20)
    try:
        return msgspec.toml.decode(data.decode("utf-8-sig"), type=ServerSettings)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}; correct that setting") from None
