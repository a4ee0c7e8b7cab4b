"""Any other site learns of rounds from the first, and believes only what the nodes signed."""

from hushrec.client.transport import Transport
from hushrec.errors import RefusedError
from hushrec.modes.shares.forms import Closing, Opening, RoundSummary
from hushrec.modes.shares.site.book import Book
from hushrec.protocols.network import Network
from hushrec.protocols.shares.sealing import SignedNotice, SignedRelease, decode
from hushrec.store.locks import Locks


class Follower:
    def __init__(self, network: Network, book: Book, locks: Locks) -> None:
        self._locks = locks
        self._network, self._book, self._lead = network, book, network.sites[0]
        self._transport = Transport(self._lead.url, self._lead.certificate, timeout=60)
        self._foreign: set[int] = set()  # released under node keys that are no longer pinned

    def open(self, wanted: Opening) -> None:
        raise self._not_leading()

    def close(self, wanted: Closing) -> None:
        raise self._not_leading()

    def tick(self) -> None:
        with self._locks.turn("rounds"):
            self._follow()

    def _follow(self) -> None:
        ours = {summary.number: summary.state for summary in self._book.summaries()}
        for theirs in self._transport.call("GET", "/v1/rounds", reply=list[RoundSummary]):
            state, latest = ours.get(theirs.number), self._book.latest
            if state in (theirs.state, "released") or theirs.number in self._foreign:
                continue
            if theirs.state == "released":
                self._take_release(theirs.number)
            elif theirs.state == "open" and theirs.number > max(ours, default=0):
                signed = self._transport.call("GET", "/v1/round", reply=SignedNotice)
                self._book.check_affordable(signed.verified(self._network))
                self._book.record(signed, "open")
            elif latest and latest.notice.number == theirs.number and theirs.state != "opening":
                self._book.record(latest.signed, theirs.state)

    def _take_release(self, number: int) -> None:
        reply = self._transport.send("GET", f"/v1/rounds/{number}/release")
        signed = decode(reply.content, SignedRelease)
        if signed.notice.network != self._network.id or signed.notice.number != number:
            self._foreign.add(number)
        else:
            signed.verified(self._network)
            self._book.record(SignedNotice(signed.notice, []), "released", signed)

    def _not_leading(self) -> RefusedError:
        return RefusedError(f"the site {self._lead.name} opens and closes this network's rounds")
