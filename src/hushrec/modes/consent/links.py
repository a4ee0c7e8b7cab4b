"""Links go only to a company's registered site."""

import re

from hushrec.errors import InputError
from hushrec.protocols.network import checked_url

_ORIGIN = re.compile(r"https?://[a-z0-9.-]+(:[0-9]+)?")
_PLAIN = re.compile(r"[!-\[\]-~]*")  # printable ASCII but the backslash, which browsers read as /


def checked_origin(site: str) -> str:
    if not _ORIGIN.fullmatch(origin := checked_url(site).lower()):
        raise InputError("give the company's site without a path, such as https://shop.example")
    return origin


def is_under(link: str, origin: str) -> bool:
    return link.startswith(origin + "/") and bool(_PLAIN.fullmatch(link))
