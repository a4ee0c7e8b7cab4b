"""A device that also contributes."""

import numpy as np
from scipy.sparse import csr_array

from hushrec.client.device import Device
from hushrec.errors import RefusedError
from hushrec.modes.shares.contributing import ALREADY, COUNTED, OpenRound
from hushrec.site.forms import TicketList
from hushrec.site.tickets import read_ticket


class Client(Device):
    """Keeps a history, ranks it here, and contributes it once a round in sealed shares."""

    def contribute(self, ticket: str) -> bool:
        """Return False if the ticket had been used. After an error, call it again.

        The ticket comes from the site, for the person who is signed in. An empty history is
        contributed too, so that taking part says nothing about it.
        """
        round_ = OpenRound.fetch(self._transport, self._pins)
        number = round_.notice.number
        if read_ticket(ticket)[0] != number:
            raise RefusedError(
                f"this ticket is not for round {number}; get a new one from the site"
            )
        if self._state.ticket not in ("", ticket) and read_ticket(self._state.ticket)[0] >= number:
            raise RefusedError(f"this device has used another ticket in round {number} or later")
        self._transport.call("POST", "/v1/tickets/used", TicketList([ticket]))  # or refuses it
        fold, items = self.sync().catalog.fold, round_.notice.items
        places = {fold(id_): place for place, id_ in enumerate(items)}
        row = np.zeros((1, len(items)), np.float32)
        for item, weight in self._state.history.items():
            if (place := places.get(fold(item))) is not None:
                row[0, place] = max(weight, row[0, place])
        self._state.ticket = ticket  # first, so that no crash lets it take a second ticket
        self._save()
        (outcome,) = round_.send(round_.seal([ticket], csr_array(row)))
        if outcome not in (COUNTED, ALREADY):
            raise RefusedError(f"the upload was refused: {outcome}")
        return outcome == COUNTED

    def withdraw(self, ticket: str | None = None) -> None:
        """Take a contribution back, until its round closes: by default this device's last."""
        tickets = TicketList([self._state.ticket if ticket is None else ticket])
        if tickets.tickets == [""]:
            raise RefusedError("this device has not contributed; give the ticket to withdraw")
        self._transport.call("POST", "/v1/withdrawals", tickets)
