"""One member's device in the encrypted mode."""

import math
from collections.abc import Mapping, Sequence

import msgspec
import numpy as np

from hushrec.client.device import Device
from hushrec.client.pins import Source
from hushrec.crypto.identity import SecretKeys
from hushrec.errors import InputError, RefusedError, VerificationError
from hushrec.models.model import Model
from hushrec.modes.encrypted import forms
from hushrec.modes.encrypted.answered import AnsweredModel, Tally
from hushrec.modes.encrypted.uploading import Uploader
from hushrec.protocols.encrypted.columns import still_meant
from hushrec.site.forms import TicketList
from hushrec.site.tickets import read_ticket
from hushrec.store.documents import read_document, write_document

_MEMBER = "member.json"


class Opened(msgspec.Struct, frozen=True):
    pair: bytes  # under whose terms it was made
    round: int
    items: list[str]
    totals: list[int]


class Member(msgspec.Struct, tag_field="file", tag="member 1", forbid_unknown_fields=True):
    keys: SecretKeys
    ratings: dict[str, float] = {}
    answer: Opened | None = None


class EncryptedClient(Device):
    """Keeps a history and a key, uploads the history in two halves, and opens its own answer."""

    def __init__(self, site: str, pins: Source, folder: Source | None = None) -> None:
        super().__init__(site, pins, folder)
        if self._pins.pair is None:
            raise InputError("an encrypted site needs the network.json that `hushrec pair` wrote")
        self._pair = self._pins.pair
        self._answered: AnsweredModel | None = None
        path = self._folder and self._folder / _MEMBER
        self._member: Member = (
            read_document(path, Member, "a device's own file")
            if path and path.exists()
            else Member(SecretKeys.generate())
        )
        if self._member.answer and self._member.answer.pair != self._pair.id:
            self._member.answer = None

    @property
    def neighbours(self) -> int | None:
        """About how many members stand behind the answer, if there is one."""
        return max(self._member.answer.totals[-1], 0) if self._member.answer else None

    def rate(self, ratings: Mapping[str, float]) -> None:
        """On any scale above 0. A rated item is in the history too."""
        if not all(0 < rating < math.inf for rating in ratings.values()):
            raise InputError('give ratings above 0, as in rate({"b1": 4})')
        self._member.ratings |= {str(item): float(rating) for item, rating in ratings.items()}
        self.add(*ratings)

    def remove(self, *items: str) -> None:
        for item in items:
            self._member.ratings.pop(str(item), None)
        super().remove(*items)

    def upload(self, ticket: str) -> None:
        """Put this history in place of the account's profile. The device may then go offline."""
        uploader, catalog = Uploader.fetch(self._transport, self._pair), self.sync().catalog
        rows = (
            uploader.columns.row(v, catalog) for v in (self._state.history, self._member.ratings)
        )
        self._state.ticket = ticket
        self._save()  # the key, before anything is sealed to it
        upload = uploader.sealed(ticket, self._member.keys.public.sealing, *rows)
        if refusal := uploader.send([upload])[0]:
            raise RefusedError(f"the upload was refused: {refusal}")

    def fetch(self, ticket: str | None = None) -> bool:
        """Get the stored answer, and say whether there is one for this device's key."""
        ticket = self._ticket(ticket)
        standing: forms.Standing = self._transport.call(
            "POST", "/v1/answer", forms.Asking(ticket), reply=forms.Standing
        )
        if standing.profile in ("none", "refused"):
            raise RefusedError(
                "the site holds no profile from the last upload; call `upload` again"
            )
        answer, known = standing.answer, self._member.answer
        if answer and not (known and known.round == answer.round):
            try:
                totals = answer.opened(self._pair, read_ticket(ticket)[1], self._member.keys)
            except VerificationError:  # it is for the account's last device, or other terms
                return known is not None
            columns = Uploader.fetch(self._transport, self._pair).columns
            meant = zip(columns.items, still_meant(columns.since, answer.edition), strict=True)
            items = [id_ if still else "" for id_, still in meant]
            self._member.answer = Opened(self._pair.id, answer.round, items, totals.tolist())
            self._answered = None
            self._save()
        return self._member.answer is not None

    def withdraw(self, ticket: str | None = None) -> None:
        """Erase the account's profile and answer at both servers."""
        self._transport.call("POST", "/v1/withdrawals", TicketList([self._ticket(ticket)]))
        self._member.answer = self._answered = None
        self._save()

    def predict(self, items: Sequence[str]) -> list[float | None]:
        """How this member would rate each item. None without ratings here, or in the terms."""
        if isinstance(items, str):
            raise InputError('give a list of ids, such as ["b40"]')
        return self._ranker().predict(self._member.ratings, items)

    def _ranker(self) -> Model:
        public, answer = super()._ranker(), self._member.answer
        if self._answered is None or self._answered.contents is not public.contents:
            self._answered = AnsweredModel(public.contents)
            if answer:
                totals = np.array(answer.totals)
                self._answered.tally = Tally.of(
                    totals, answer.items, public.catalog, self._pair.terms
                )
        return self._answered

    def _ticket(self, given: str | None) -> str:
        if not (ticket := given or self._state.ticket):
            raise RefusedError("this device has not uploaded; give the account's ticket")
        return ticket

    def _save(self) -> None:
        if self._folder:
            write_document(self._folder / _MEMBER, self._member)
        super()._save()
