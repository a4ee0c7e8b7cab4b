"""Backups that only their owners can find or read. A token travels in the body, not the URL."""

import time
from functools import lru_cache
from typing import Annotated, Any

from litestar import Router, post
from litestar.datastructures import CacheControlHeader
from msgspec import Meta

from hushrec.site import backups
from hushrec.site.forms import Form
from hushrec.site.site import Site


class Token(Form):
    token: Annotated[bytes, Meta(min_length=32, max_length=32)]


class Backup(Token):
    box: Annotated[bytes, Meta(min_length=backups.BOX_BYTES, max_length=backups.BOX_BYTES)]


def backup_routes(site: Site) -> Router:
    options: dict[str, Any] = {"sync_to_thread": True, "status_code": 200}

    @lru_cache(1)  # once a day
    def expire(today: int) -> None:
        with site.database.writing() as tx:
            backups.expire(tx, today)

    site.chores.add("backups", lambda: expire(_today()))

    @post("/save", **options)
    def save(data: Backup) -> None:
        """Store a box under a token, in place of any earlier one."""
        with site.database.writing() as tx:
            backups.save(tx, data.token, data.box, _today())

    @post("/load", **options)
    def load(data: Token) -> Backup:
        with site.database.reading() as tx:
            return Backup(data.token, backups.load(tx, data.token))

    @post("/delete", **options)
    def delete(data: Token) -> None:
        with site.database.writing() as tx:
            backups.delete(tx, data.token)

    return Router(
        "/v1/backups",
        route_handlers=[save, load, delete],
        cache_control=CacheControlHeader(no_store=True),
        tags=["browser"],
    )


def _today() -> int:
    return int(time.time()) // 86_400
