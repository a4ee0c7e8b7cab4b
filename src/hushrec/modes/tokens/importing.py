"""Sending an export to a vendor. Its user ids and times stay on this side."""

import msgspec
import numpy as np

from hushrec.client.transport import Transport
from hushrec.errors import InputError
from hushrec.modes.tokens import forms
from hushrec.protocols.tokens.collections import Visits


def send(
    site: Transport,
    ids: list[str],
    visits: Visits,
    *,
    public_items: bool = False,
    again: bool = False,
) -> int:
    """Return the number of exchanges that came of it."""
    lengths, items = (np.asarray(array, "<i4").data for array in visits)
    body = msgspec.msgpack.encode(forms.Import(ids, lengths, items, public_items, again))
    if len(body) > forms.LARGEST_IMPORT:
        raise InputError("these are too many events for one import; split the file by user")
    reply = site.send("POST", "/v1/tokens/imports", content=body)
    return int(site.decoded(reply, forms.Imported).exchanges)
