"""What a member's device and the site send each other. In JSON, bytes are base64."""

from typing import Annotated

import msgspec
from msgspec import Meta

from hushrec.protocols.cohorts.hyrec import NEIGHBOURS, OFFERED


class Offer(msgspec.Struct, tag_field="message", tag="offer 1"):
    """Other members' histories, in random order, with nothing to say whose they are."""

    items: list[str]
    histories: list[list[int]]  # places in `items`
    own: dict[str, float]  # the member's own history
    declined: list[str]
    ticket: bytes  # which members these are, sealed so that only the site can tell


class Choice(msgspec.Struct, tag_field="message", tag="choice 1", forbid_unknown_fields=True):
    ticket: Annotated[bytes, Meta(max_length=20_000)]
    nearest: Annotated[list[Annotated[int, Meta(ge=0, lt=OFFERED)]], Meta(max_length=NEIGHBOURS)]


class Wanted(msgspec.Struct, forbid_unknown_fields=True):
    items: Annotated[list[Annotated[str, Meta(max_length=1000)]], Meta(max_length=100)]
