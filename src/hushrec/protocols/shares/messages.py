"""What the parties say to each other. Nodes are numbered 0, 1 and 2."""

import msgspec

from hushrec.crypto.sums import MODULUS
from hushrec.privacy.budget import Spend
from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.release import Release

NODES = (0, 1, 2)
SITE = 3  # whoever drives the nodes and relays their letters


class Round(msgspec.Struct, frozen=True):
    """One line of a node's account of the budget."""

    number: int
    notice: bytes  # its digest
    spend: Spend  # timed by the node's own clock: a site could put any time in a notice
    closed: bool = False
    roster: bytes = b""  # the digest of the only roster that it may be opened over, once frozen
    abandoned: bool = False
    modulus: int = MODULUS  # of its totals; a line that was stored without one had this


class Part(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """One node's part of an upload: (c ‖ salt, seed a), (c ‖ salt, seed b) or (seed a, seed b)."""

    ticket: bytes
    upload: bytes  # a random id that tells a retry from a second upload
    first: bytes
    second: bytes


class Message(msgspec.Struct, frozen=True, tag=True, forbid_unknown_fields=True):
    round: int


# From the site to each node.


class Open(Message, frozen=True):
    notice: Notice


class Submit(Message, frozen=True):
    parts: list[Part]


class Withdraw(Message, frozen=True):
    tickets: list[bytes]


class Close(Message, frozen=True):
    pass


class Abandon(Message, frozen=True):
    pass


class Ask(Message, frozen=True):
    tickets: list[bytes]


class Sync(Message, frozen=True):
    pass


class Repair(Message, frozen=True):
    pass


# From a node to a peer.


class Fingerprints(Message, frozen=True):
    """For each upload, a hash of the piece that sender and receiver both hold."""

    batch: bytes  # a digest of the notice and the batch's tickets and upload ids
    nonce: bytes  # the sender's contribution to the challenge, which makes the masks fresh
    hashes: list[bytes]


class Verdicts(Message, frozen=True):
    """For each upload, the sender's own objection, or else its masked share of the check."""

    challenge: bytes
    objections: list[str]
    held: list[bytes]  # the upload id that the sender has under that ticket already, if any
    values: bytes


class Roster(Message, frozen=True):
    """One page of what the sender holds: tickets in order, each with its upload id."""

    after: bytes  # the page has every ticket beyond this one,
    through: bytes | None  # up to this one, or to the end
    entries: dict[bytes, bytes]


class Answer(Message, frozen=True):
    """The sender's share of the totals, with its noise, masked."""

    roster: bytes  # a digest of the notice and the roster that it covers
    values: bytes


class Hello(Message, frozen=True):
    nonce: bytes  # drawn when the sender started
    behind: bool  # whether it has yet to hear from its peers, and so wants their rosters


class Account(Message, frozen=True):
    """What the sender remembers, for a peer that may have been rolled back."""

    nonce: bytes  # the peer's own, to show that this is no replay
    rounds: list[Round]
    notice: Notice | None  # of the latest round
    roster: Roster | None  # its first page


class Need(Message, frozen=True):
    nonce: bytes
    tickets: list[bytes]
    after: bytes | None  # where the next page of the roster begins, if the sender is ready for it


class Pieces(Message, frozen=True):
    """The pieces that the receiver was sent too, and has lost."""

    nonce: bytes
    asked: list[bytes]
    pieces: dict[bytes, bytes]  # by ticket ‖ upload id
    roster: Roster | None


# From a node to the site.


class Accepted(Message, frozen=True):
    signature: bytes = b""  # of the notice; nodes in one process need none


class Held(Message, frozen=True):
    uploads: list[bytes | None]  # for each ticket asked about: its upload id, or b"" if withdrawn
    people: int


class Standing(Message, frozen=True):
    notice: Notice | None  # of the latest round
    rounds: list[Round]
    behind: bool  # whether it has yet to compare rosters, or to get uploads back from its peers


class Done(Message, frozen=True):
    pass


class Checked(Message, frozen=True):
    refusals: list[str]  # a reason for each upload, or "" where it counts


class Opened(Message, frozen=True):
    release: Release
    signature: bytes = b""


class Letter(msgspec.Struct, frozen=True):
    sender: int
    to: int
    body: Message
