"""A person's collection, and which of its tokens are shown to whom. web/tokens/wallet.js agrees."""

import base64
import re
import secrets
from collections.abc import Collection
from typing import Annotated, Literal

import msgspec

from hushrec.errors import InputError
from hushrec.protocols.tokens.tokens import KEPT, SHOWN, pack, unpack

Showing = Literal["newest", "registered", "anonymous"]
Token = Annotated[int, msgspec.Meta(ge=1, lt=2**24)]
_OFFER = re.compile(r"hushrec-tokens-1:([A-Za-z0-9+/]{64})")


class Got(msgspec.Struct, frozen=True, array_like=True):
    """A friend's token has neither a vendor nor an item."""

    token: Token
    vendor: str = ""  # its address
    item: str = ""


class Wallet(msgspec.Struct, forbid_unknown_fields=True, tag_field="file", tag="tokens 1"):
    got: list[Got] = []  # oldest first
    shown: dict[str, list[Token]] = {}  # by vendor, as a registered user
    cards: dict[str, bytes] = {}  # by vendor

    def keep(self, *new: Got) -> None:
        self.got = [*(got for got in self.got if got not in new), *new][-KEPT:]

    def has_met(self, vendor: str, item: str) -> bool:
        return any((got.vendor, got.item) == (vendor, item) for got in self.got)

    def remove(self, vendor: str, item: str) -> None:
        self.got = [got for got in self.got if (got.vendor, got.item) != (vendor, item)]
        held = self.tokens(friends=True)
        self.shown = {name: [t for t in shown if t in held] for name, shown in self.shown.items()}

    def tokens(self, *, friends: bool) -> list[int]:
        """Newest first."""
        return list(dict.fromkeys(g.token for g in reversed(self.got) if g.vendor or friends))

    def met(self, vendors: Collection[str]) -> list[tuple[int, str]]:
        return [(got.token, got.item) for got in self.got if got.vendor in vendors]

    def show(self, vendor: str, showing: Showing, *, friends: bool) -> bytes:
        """The newest tokens teach the most. A registered user shows the same ones for as long as
        they are held, so that the vendor cannot piece the rest together. An anonymous one shows a
        new draw, which marks them less.
        """
        held = self.tokens(friends=friends)
        if showing == "newest":
            return pack(held[:SHOWN], SHOWN)
        if showing == "anonymous":
            return pack(_drawn(held), SHOWN)
        same = [token for token in self.shown.get(vendor, ()) if token in held]
        self.shown[vendor] = list(dict.fromkeys([*same, *held]))[:SHOWN]
        return pack(self.shown[vendor], SHOWN)

    def offer(self) -> str:
        """For a friend. Other friends' tokens are not passed on."""
        drawn = pack(_drawn(self.tokens(friends=False)), SHOWN)
        return "hushrec-tokens-1:" + base64.b64encode(drawn).decode()

    def accept(self, offer: str) -> None:
        if not (found := _OFFER.fullmatch(offer.strip())):
            raise InputError("that is not a friend's offer; copy all of it, from hushrec-tokens-1:")
        held = self.tokens(friends=True)
        offered = unpack(base64.b64decode(found[1])).tolist()
        self.keep(*(Got(token) for token in offered if token not in held))


def _drawn(tokens: list[int]) -> list[int]:
    return secrets.SystemRandom().sample(tokens, min(SHOWN, len(tokens)))
