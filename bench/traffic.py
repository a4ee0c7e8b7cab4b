"""The callers of the endurance run. Each repeats a call until it is acknowledged, never after.

So whatever a party loses stays lost, and `lost` finds it.
"""

import secrets
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress

from generated import generate

from hushrec.client.pins import Pins
from hushrec.client.transport import Transport
from hushrec.errors import (
    DeniedError,
    NotFoundError,
    RefusedError,
    UnavailableError,
    VerificationError,
)
from hushrec.ledger import merkle
from hushrec.ledger.checkpoint import verify_checkpoint
from hushrec.modes.shares.contributing import COUNTED, OpenRound
from hushrec.protocols.network import Party
from hushrec.site.backups import BOX_BYTES

ITEMS = [f"item-{k}" for k in range(300)]
_PATIENCE = 300  # seconds, after which a party has hung
setbacks: Counter[str] = Counter()


def insist(attempt: Callable[[], object], also: tuple[type[Exception], ...] = ()):
    """Wait out an outage. An internal error is none, and ends the run."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            return attempt()
        except (UnavailableError, *also) as error:
            if "internal error" in str(error) or time.monotonic() > deadline:
                raise
            setbacks["down" if "cannot be reached" in str(error) else "refused"] += 1
        time.sleep(0.5)


class Caller:
    pause = 1.0  # seconds between steps

    def __init__(self, line: Transport) -> None:
        self.line, self.acknowledged = line, 0

    def call(self, *arguments, **options):
        return insist(lambda: self.line.call(*arguments, **options))

    def step(self) -> None:
        raise NotImplementedError

    def lost(self) -> int:
        return 0


class Lists(Caller):
    name, pause = "lists served", 0.1

    def step(self) -> None:
        self.call("POST", "/v1/recommend", {"history": [secrets.choice(ITEMS)]})
        self.acknowledged += 1


class Uploads(Caller):
    """Each release must count exactly the people who uploaded and did not withdraw."""

    name, pause = "uploads and withdrawals", 0.5

    def __init__(self, line: Transport, pins: Pins, seconds_a_round: float) -> None:
        super().__init__(line)
        self._pins, self._seconds = pins, seconds_a_round
        self._interest, self._round, self._miscounted = generate(100, len(ITEMS), 20), None, 0

    def step(self) -> None:
        if self._round is None:
            self._open()
        users = [secrets.token_hex(8) for _ in range(4)]
        tickets = self.call("POST", "/v1/tickets", {"users": users})["tickets"]
        rows = self._interest[[secrets.randbelow(100) for _ in users]]
        rows.resize(len(users), len(self._round.notice.items))
        sealed = self._round.seal(tickets, rows)
        if insist(lambda: self._round.send(sealed), (RefusedError,)) != [COUNTED] * len(users):
            raise RuntimeError("an upload was refused")
        self.call("POST", "/v1/withdrawals", {"tickets": tickets[:1]})
        self._people += len(users) - 1
        self.acknowledged += len(users) + 1
        if time.monotonic() > self._closes:
            self._close()

    def lost(self) -> int:
        if self._round is not None:
            self._close()
        return self._miscounted

    def _open(self) -> None:
        def opened() -> OpenRound:
            with suppress(RefusedError):  # a node lacks room, or an earlier try's reply was lost
                self.line.call("POST", "/v1/round/open", {"fraction": 0.1})
            return OpenRound.fetch(self.line, self._pins)

        self._round = insist(opened, (NotFoundError,))
        self._people, self._closes = 0, time.monotonic() + self._seconds

    def _close(self) -> None:
        number, self._round = self._round.notice.number, None
        with suppress(RefusedError):  # an earlier try's reply was lost
            self.call("POST", "/v1/round/close", {"round": number})
        released = self.call("GET", "/v1/rounds")[number - 1]
        self._miscounted += abs((released["people"] or 0) - self._people)


class CatalogChanges(Caller):
    name, pause = "items added and hidden", 4

    def step(self) -> None:
        item = f"new-{self.acknowledged}"
        self.call("PATCH", "/v1/catalog", {"items": [{"id": item, "popularity": 1}]})
        self.call("POST", "/v1/catalog/hide", {"items": [item]})
        self.acknowledged += 1

    def lost(self) -> int:
        return self.acknowledged - self.call("GET", "/v1/catalog?among=hidden")["total"]


class Backups(Caller):
    name, pause = "browsers' backups", 2

    def __init__(self, line: Transport) -> None:
        super().__init__(line)
        self._tokens: list[bytes] = []

    def step(self) -> None:
        self.call("POST", "/v1/backups/save", _backup(token := secrets.token_bytes(32)))
        self._tokens.append(token)
        self.acknowledged += 1

    def lost(self) -> int:
        return sum(self._load(token) != _backup(token) for token in self._tokens)

    def _load(self, token: bytes) -> dict[str, bytes] | None:
        with suppress(NotFoundError):
            return self.call("POST", "/v1/backups/load", {"token": token}, reply=dict[str, bytes])
        return None


def _backup(token: bytes) -> dict[str, bytes]:
    return {"token": token, "box": token * (BOX_BYTES // len(token))}


class Members(Caller):
    """Each joins with one event and adds another. Every third is then erased."""

    name, pause = "members' joins, events and erasures", 1.5

    def __init__(self, line: Transport) -> None:
        super().__init__(line)
        self._expected: dict[str, set[str] | None] = {}

    def step(self) -> None:
        token, (first, second) = secrets.token_urlsafe(32), (secrets.choice(ITEMS) for _ in "12")
        customer = {"customer": secrets.token_hex(8), "events": [{"item": first}]}
        joining = self.call("POST", "/v1/companies/acme/invitations", customer)
        consents = dict.fromkeys(("personal", "pool", "collect"), True)
        self.call("POST", "/v1/join", joining | {"consents": consents, "token": token})
        self._as(token, "POST", "/v1/me/events", {"events": [{"item": f"acme/{second}"}]})
        self._expected[token] = {f"acme/{first}", f"acme/{second}"}
        self.acknowledged += 2
        if len(self._expected) % 3 == 0:
            with suppress(DeniedError):  # the reply to an earlier try was lost
                self._as(token, "DELETE", "/v1/me")
            self._expected[token] = None
            self.acknowledged += 1

    def lost(self) -> int:
        return sum(self._items(token) != items for token, items in self._expected.items())

    def _items(self, token: str) -> set[str] | None:
        with suppress(DeniedError):
            return {event["item"] for event in self._as(token, "GET", "/v1/me")["events"]}
        return None

    def _as(self, token: str, *request):
        with closing(Transport(self.line.url, key=token)) as member:
            return insist(lambda: member.call(*request))


class Checkpoints(Caller):
    """The ledger at the end must begin with every ledger that the party ever signed."""

    name, pause = "signed checkpoints", 5

    def __init__(self, line: Transport, party: Party) -> None:
        super().__init__(line)
        self._party, self._seen = party, set()

    def step(self) -> None:
        self._seen.add(self._checkpoint())
        self.acknowledged = len(self._seen)

    def lost(self) -> int:
        last = self._checkpoint()
        return sum(not self._extends(earlier, last) for earlier in self._seen)

    def _checkpoint(self):
        note = insist(lambda: self.line.send("GET", "/v1/ledger/checkpoint")).text
        return verify_checkpoint(note, self._party.origin, self._party.keys)

    def _extends(self, old, new) -> bool:
        if old.size > new.size:
            return False
        path = f"/v1/ledger/consistency?old={old.size}&new={new.size}"
        with suppress(VerificationError):
            proof = self.call("GET", path, reply=list[bytes])
            merkle.verify_consistency(old.size, new.size, proof, old.root, new.root)
            return True
        return False
