"""A guest or a member, in Python. It believes only what the pinned key signed."""

import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import msgspec

from hushrec.client.pins import Source, read_pins
from hushrec.client.transport import Transport
from hushrec.errors import VerificationError
from hushrec.ledger.checkpoint import Checkpoint, verify_checkpoint
from hushrec.ledger.merkle import leaf_hash, verify_inclusion
from hushrec.modes.consent import forms
from hushrec.modes.consent.links import is_under
from hushrec.modes.consent.signed import Coupon, Receipt, hash_of, verify
from hushrec.site.member_record import Purpose
from hushrec.site.members import commitment


class VerifiedList(NamedTuple):
    receipt: Receipt  # with the items and their links
    served: forms.Served  # with their titles, the signed receipt and a guest's invitation


class Visitor:
    """A guest, until `join` or `token` makes it a member. `pins` is the site's party.json."""

    def __init__(self, site: str, pins: Source, token: str = "") -> None:
        self._party, self.token = read_pins(pins, site).party, token
        self._new_token = secrets.token_urlsafe(32)  # chosen here, so that `join` can be repeated
        self._transport = Transport(site, self._party.certificate)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._transport.close()

    def recommend(
        self, company: str, *, category: str = "", basket: Sequence[str] = (), n: int = 10
    ) -> VerifiedList:
        wish = forms.Wish(company, category, list(basket), n, secrets.token_hex(16))
        served = self._call("POST", "/me/lists" if self.token else "/lists", wish, forms.Served)
        receipt = verify(self._party.keys, served.receipt, Receipt)
        if receipt.request != wish:
            raise VerificationError("the receipt answers another request")
        if not all(is_under(link, receipt.site) for link in receipt.links):
            raise VerificationError("a link leads away from the company's registered site")
        return VerifiedList(receipt, served)

    def verify_logged(self, listed: VerifiedList) -> Checkpoint:
        """Return the checkpoint under which the list's entry is in the ledger."""
        position = listed.receipt.position
        checkpoint = self._checkpoint(self._transport.send("GET", "/v1/ledger/checkpoint").text)
        entry = "".join(
            self._call("GET", f"/ledger/entries?start={position}&count=1", None, list[str])
        )
        path = f"/ledger/inclusion?index={position}&size={checkpoint.size}"
        fields = _included(entry, position, self._call("GET", path, None, list[bytes]), checkpoint)
        if fields.get("receipt") != hash_of(listed.served.receipt.body):
            raise VerificationError("the ledger's entry is for another list")
        return checkpoint

    def claim(self, listed: VerifiedList, reason: str) -> str:
        """Dispute a list. Call it again to learn the ruling."""
        claim = forms.Claim(listed.served.receipt, reason)
        return str(self._call("POST", "/claims", claim, forms.ClaimState).ruling)

    def join(
        self,
        ticket: str,
        *,
        personal: bool,
        pool: bool,
        collect: bool,
        favourites: Iterable[str] = (),
        purchases: Iterable[Mapping[str, Any]] = (),
    ) -> forms.Joined:
        """Keep `token`: it is the only way back in."""
        consents = {"personal": personal, "pool": pool, "collect": collect}
        start = {"favourites": list(favourites), "purchases": list(purchases)}
        body = {"ticket": ticket, "consents": consents, "token": self._new_token, **start}
        joined: forms.Joined = self._call("POST", "/join", body, forms.Joined)
        self.token, self._new_token = joined.token, secrets.token_urlsafe(32)
        return joined

    def accept(self, ticket: str) -> None:
        self._call("POST", "/me/invitations", forms.Ticket(ticket))

    def consent(self, **purposes: bool) -> None:
        self._call("PATCH", "/me/consents", {"consents": purposes})

    def consents(self) -> dict[Purpose, bool]:
        """Every purpose that the site has, and whether it is given."""
        return dict(self._call("GET", "/me/consents", None, forms.Consents).consents)

    def add(self, *items: str, kind: str = "purchase", value: float | None = None) -> forms.Added:
        """A member names items as COMPANY/ID."""
        events = forms.NewEvents([forms.NewEvent(item, kind, value) for item in items])
        added: forms.Added = self._call("POST", "/me/events", events, forms.Added)
        return added

    def remove(self, *event_ids: int) -> None:
        self._call("POST", "/me/events/remove", forms.EventIds(list(event_ids)))

    def profile(self) -> forms.Profile:
        profile: forms.Profile = self._call("GET", "/me", None, forms.Profile)
        return profile

    def redeem(self, company: str, offer: str) -> forms.Signed:
        """The coupon to hand to the company. If the reply is lost, it is in the profile."""
        wanted = forms.Redeeming(company, offer, secrets.token_hex(16))
        signed: forms.Signed = self._call("POST", "/me/coupons", wanted, forms.Signed)
        verify(self._party.keys, signed, Coupon)
        return signed

    def uses(self) -> Iterator[dict[str, Any]]:
        """Each use of the member's data, once its proof holds: when, who, why, which cluster."""
        start, end = 0, None
        while end is None or start < end:
            page: forms.Uses = self._call("GET", f"/me/uses?start={start}", None, forms.Uses)
            checkpoint = self._checkpoint(page.checkpoint)
            end = end or checkpoint.size
            for use in page.uses:
                fields = _included(use.entry, use.position, use.proof, checkpoint)
                opened = commitment(use.salt, page.member, use.who)
                if fields.get("what") != "access" and fields.pop("commitment", None) != opened:
                    raise VerificationError("an entry is not about this member")
                yield {"position": use.position, "who": use.who, **fields}
            start = max(start, page.uses[-1].position) + 1 if page.uses else end

    def erase(self) -> None:
        self._call("DELETE", "/me")
        self.token = ""

    def _checkpoint(self, note: str) -> Checkpoint:
        return verify_checkpoint(note, self._party.origin, self._party.keys)

    def _call(self, method: str, path: str, body: object = None, reply: Any = Any) -> Any:
        self._transport.use_key(self.token)
        return self._transport.call(method, "/v1" + path, body, reply=reply)


def _included(entry: str, position: int, proof: list[bytes], under: Checkpoint) -> dict[str, Any]:
    verify_inclusion(leaf_hash(entry.encode()), position, under.size, proof, under.root)
    return msgspec.json.decode(entry, type=dict[str, Any])
