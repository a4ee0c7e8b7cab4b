"""The messages between a vendor and devices, its operator and other vendors."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from hushrec.protocols.network import Party
from hushrec.protocols.tokens.limits import Verdict
from hushrec.protocols.tokens.tokens import KEPT, SHOWN, TOKEN_BYTES
from hushrec.protocols.tokens.wallet import Token

LARGEST_IMPORT = 256 << 20  # bytes: about 60 million events

Id = Annotated[str, Meta(min_length=1, max_length=1000)]
Ticket = Annotated[str, Meta(max_length=200)]
Shown = Annotated[bytes, Meta(min_length=SHOWN * TOKEN_BYTES, max_length=SHOWN * TOKEN_BYTES)]
Whole = Annotated[bytes, Meta(min_length=KEPT * TOKEN_BYTES, max_length=KEPT * TOKEN_BYTES)]
Parties = Annotated[list[Party], Meta(max_length=100)]
Outcome = Verdict | Literal["no ticket", "no supplier"]


class Form(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    version: Literal[1] = 1


class Terms(msgspec.Struct):
    """What kind of vendor this is."""

    item_collections: str
    user_collections: str
    ranking: str
    group: list[str]  # the addresses of the vendors whose items are its own too
    version: Literal[1] = 1


class Users(Form):
    users: Annotated[list[Id], Meta(max_length=10_000)]


class Issued(msgspec.Struct):
    tickets: list[str]


class Exchange(Form):
    item: Id
    tokens: Shown = bytes(SHOWN * TOKEN_BYTES)
    ticket: Ticket = ""
    card: Annotated[bytes, Meta(max_length=1000)] = b""


class Exchanged(msgspec.Struct):
    item: str  # in place of an alias
    token: Token
    outcome: Outcome
    card: bytes = b""
    held: bool = False  # whether the vendor has put the token in the collection that it holds


class Person(Form):
    ticket: Ticket


class Consent(Person):
    consent: Literal[True]
    name: Annotated[str, Meta(max_length=80)] = ""  # under which others may find them, if any
    items: Annotated[list[Id], Meta(max_length=KEPT)] = []  # met earlier; they are not counted


class Held(msgspec.Struct):
    held: bool
    name: str = ""
    items: list[str] = []


class PeopleWish(Person):
    item: Id | None = None
    n: Annotated[int, Meta(ge=1, le=100)] = 10


class People(msgspec.Struct):
    names: list[str]


class Supply(Form):
    """An exchange that a vendor passes on to its supplier."""

    item: Id
    tokens: Shown
    # One byte of a pseudonym: enough to count different people by, and too little to follow one.
    contributor: Annotated[int, Meta(ge=0, le=255)] | None = None  # without it, nothing is counted


class Import(Form):
    """As MessagePack. The last two are `Visits`, in little-endian int32."""

    ids: list[Id]
    lengths: memoryview
    items: memoryview
    public_items: bool = False
    again: bool = False


class Imported(msgspec.Struct):
    exchanges: int


class Joining(Form):
    cards: Parties


class Group(Form):
    peers: Parties = []  # whose editions it takes: its group, or its one supplier
    supplied: Parties = []  # who use its collections
    left: bool = False  # its peers then get only a farewell


class Peer(msgspec.Struct):
    name: str
    serial: int  # of the edition that is held, or 0
    problem: str


class Status(msgspec.Struct):
    terms: Terms
    items: int
    serial: int
    waiting: int  # contributors, before the next edition
    holders: int
    peers: list[Peer]
    supplied: list[str]
