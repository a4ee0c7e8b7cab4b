"""The bodies that several modes' routes take. In JSON, bytes are base64."""

from typing import Annotated

import msgspec
from msgspec import Meta

MOST_A_CALL = 1000  # users, tickets or uploads
FEW = Meta(max_length=MOST_A_CALL)


class Form(msgspec.Struct, forbid_unknown_fields=True):
    pass


class Users(Form):
    users: Annotated[list[Annotated[str, Meta(min_length=1, max_length=1000)]], FEW]


class TicketList(Form):
    tickets: Annotated[list[str], FEW]
