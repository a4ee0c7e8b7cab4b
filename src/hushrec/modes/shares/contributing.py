"""Contributing through a site: for one device, or for an organisation's whole export."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from scipy.sparse import csr_array

from hushrec.client.pins import Pins
from hushrec.client.transport import Transport
from hushrec.data.alignment import over
from hushrec.data.catalog import Catalog
from hushrec.data.histories import Histories
from hushrec.errors import InputError
from hushrec.modes.shares import forms
from hushrec.progress import track
from hushrec.protocols.shares.check import SECOND_UPLOAD, WAS_WITHDRAWN
from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.sealing import SignedNotice, seal_upload
from hushrec.protocols.shares.upload import batch_size, encode, split
from hushrec.site.forms import TicketList, Users
from hushrec.site.tickets import read_ticket

COUNTED, ALREADY = "counted", "already counted or withdrawn"


class OpenRound(NamedTuple):
    """A round whose notice all three pinned nodes signed."""

    transport: Transport
    pins: Pins
    notice: Notice

    @classmethod
    def fetch(cls, transport: Transport, pins: Pins) -> "OpenRound":
        network = pins.nodes
        signed = transport.call("GET", "/v1/round", reply=SignedNotice)
        return cls(transport, pins, signed.verified(network))

    def seal(self, tickets: Sequence[str], interest: csr_array) -> forms.Uploads:
        """`interest` has a row for each ticket, over the notice's items."""
        pseudonyms = [read_ticket(ticket)[1] for ticket in tickets]
        uploads = split(pseudonyms, encode(self.notice, pseudonyms, interest))
        to = self.pins.nodes, self.pins.party.name, self.notice
        return forms.Uploads(
            [
                forms.SealedUpload(ticket, upload[0].upload, seal_upload(*to, upload))
                for ticket, upload in zip(tickets, uploads, strict=True)
            ]
        )

    def send(self, uploads: forms.Uploads) -> list[str]:
        """For each upload: COUNTED, ALREADY, or why it was refused."""
        outcomes: forms.Outcomes = self.transport.call(
            "POST", "/v1/uploads", uploads, reply=forms.Outcomes
        )
        names = {"": COUNTED, SECOND_UPLOAD: ALREADY, WAS_WITHDRAWN: ALREADY}
        return [names.get(refusal, refusal) for refusal in outcomes.refusals]


def contribute(
    round_: OpenRound, histories: Histories, catalog: Catalog | None = None
) -> Counter[str]:
    """Play each user's device. The nodes know who counts, so a second run does only the rest.

    The notice has the leading site's ids, which may be aliases in this site's `catalog`.
    """
    interest = over(histories, list(map((catalog or Catalog(())).fold, round_.notice.items)))
    if not interest.nnz:
        raise InputError(
            "none of the events' items is in this round, so every ticket would be used up on an"
            " empty history; check that the events and the site's catalog use the same ids"
        )
    call, size = round_.transport.call, batch_size(round_.notice)

    def batch(start: int) -> list[str]:
        users = Users(histories.users[start : start + size])
        issued = call("POST", "/v1/tickets", users, reply=TicketList)
        used = call("POST", "/v1/tickets/used", issued, reply=forms.Used).used
        rows = [row for row, done in enumerate(used) if not done]
        if not rows:
            return [ALREADY] * len(used)
        uploads = round_.seal(
            [issued.tickets[row] for row in rows], interest[start : start + size][rows]
        )
        return [ALREADY] * sum(used) + round_.send(uploads)

    outcomes: Counter[str] = Counter()
    pool = ThreadPoolExecutor(2)  # one batch is sealed while the nodes check another
    try:
        batches = [pool.submit(batch, start) for start in range(0, len(histories.users), size)]
        for done in track(batches, "Contributing"):
            outcomes.update(done.result())
    finally:
        pool.shutdown(cancel_futures=True)
    return outcomes
