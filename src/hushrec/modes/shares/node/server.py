"""The protocol's node, between its database and the network.

For each step: check who is calling, unseal, step, commit, and only then seal and reply.
"""

import threading
import time

from msgspec.structs import replace

from hushrec.errors import DeniedError, InputError, RefusedError, VerificationError
from hushrec.modes.shares.entries import notice_entry, release_entry
from hushrec.modes.shares.node.records import StoredRecords, parts
from hushrec.protocols.network import Network
from hushrec.protocols.shares import messages as say
from hushrec.protocols.shares import sealing
from hushrec.protocols.shares.count import Spread
from hushrec.protocols.shares.messages import SITE, Letter, Message
from hushrec.protocols.shares.node import Node
from hushrec.protocols.shares.notice import Notice
from hushrec.store import facts, ledger, scrubbing
from hushrec.store.database import Database
from hushrec.store.home import Home


class NodeServer:
    def __init__(
        self, home: Home, network: Network, database: Database, spread: Spread | None = None
    ) -> None:
        self._folder, self._spread = home.folder, spread
        self._keys, self._network, self._database = home.keys, network, database
        self._mailroom = sealing.Mailroom(home.keys, network)
        self._lock = threading.Lock()
        self._start()
        with database.writing() as self._records.tx:
            self._records.forget_lost()
        self._tidy()

    def step(self, site: str, body: bytes) -> bytes:
        letters = sealing.decode_letters(body)
        with self._lock:
            try:
                with self._database.writing() as self._records.tx:
                    opened = [self._opened(site, letter) for letter in letters]
                    sent = list(map(self._signed, self._node.step(self._records, opened, site)))
            except (RefusedError, DeniedError, InputError, VerificationError):
                raise  # a refusal changes nothing
            except BaseException:
                self._start()  # the caches may be ahead of what was committed
                raise
            if isinstance(opened[0].body, (say.Open, say.Account, say.Answer, say.Abandon)):
                self._tidy()
        if isinstance(opened[0].body, (say.Answer, say.Abandon)):
            self.scrub(at_once=True)
        return sealing.encode_letters([x if x.to == SITE else self._mailroom.seal(x) for x in sent])

    def scrub(self, *, at_once: bool = False) -> None:
        scrubbing.scrub(self._database, parts, at_once=at_once)

    def _start(self) -> None:
        keys, network = self._mailroom.node_keys(), self._network
        self._node = Node(keys, network.budget, time.time, self._spread)
        self._records = StoredRecords(self._folder, keys.node, network.people)

    def _tidy(self) -> None:
        with self._database.reading() as self._records.tx:
            self._records.tidy()

    def _opened(self, site: str, letter: Letter) -> Letter:
        if letter.sender != SITE:
            return self._mailroom.unseal(letter)
        message = letter.body
        if (
            isinstance(message, (say.Open, say.Close, say.Abandon))
            and site != self._network.sites[0].name
        ):
            raise DeniedError("only the network's first site opens and closes rounds")
        notice = message.notice if isinstance(message, say.Open) else self._records.notice()
        if notice is None or isinstance(message, (say.Sync, say.Repair, say.Abandon)):
            return letter
        if notice.network != self._network.id:
            raise RefusedError(
                f"round {notice.number} is for other node keys or another budget than this node's"
                " network.json; share one file, and `hushrec round close --abandon` an old round"
            )
        return replace(letter, body=self._scoped(site, notice, message))

    def _scoped(self, site: str, notice: Notice, message: Message) -> Message:
        """Each site's tickets are its own: it cannot use up, ask about or withdraw another's."""
        suffix = b"/" + site.encode()
        if isinstance(message, say.Submit):
            plain = (self._mailroom.unseal_part(site, notice, part) for part in message.parts)
            return replace(message, parts=[replace(p, ticket=p.ticket + suffix) for p in plain])
        if isinstance(message, (say.Withdraw, say.Ask)):
            return replace(message, tickets=[ticket + suffix for ticket in message.tickets])
        return message

    def _signed(self, letter: Letter) -> Letter:
        """Sign a notice or a release, and enter it in the ledger the first time."""
        message, notice = letter.body, self._records.notice()
        if notice and isinstance(message, say.Accepted):
            entry, signed = notice_entry(notice), sealing.notice_statement(self._network, notice)
        elif notice and isinstance(message, say.Opened):
            entry = release_entry(notice, message.release)
            signed = sealing.release_statement(self._network, notice, message.release)
        else:
            return letter
        if facts.put_changed(self._records.tx, f"last {entry['what']}", entry):
            ledger.append(self._records.tx, [entry])
        return replace(letter, body=replace(message, signature=self._keys.sign(signed)))
