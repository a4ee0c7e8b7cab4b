"""Three real nodes behind a relay that a test can watch, break and restart."""

import numpy as np
from msgspec.structs import replace
from scipy.sparse import csr_array

from hushrec.crypto.streams import fresh_seed
from hushrec.modes.shares.node.server import NodeServer
from hushrec.privacy.budget import Budget
from hushrec.protocols.shares import messages as say
from hushrec.protocols.shares import sealing
from hushrec.protocols.shares.driver import Driver
from hushrec.protocols.shares.keys import NodeKeys
from hushrec.protocols.shares.node import Node
from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.records import MemoryRecords
from hushrec.protocols.shares.tally import open_totals
from hushrec.protocols.shares.upload import encode, split
from hushrec.store.home import Home

BUDGET = Budget(8.0, 1e-6)


class CrashError(Exception):
    pass


def notice_of(width, kind="pairs", number=1, fraction=1.0, sizes=None):
    return Notice(number, kind, 0, fraction, [f"i{k}" for k in range(width)], sizes or [width])


def tickets_for(count):
    return [fresh_seed() for _ in range(count)]


def vectors_of(notice, tickets, rows):
    return encode(notice, tickets, csr_array(np.asarray(rows, np.float32)))


def gram(notice, vectors):
    items = vectors[:, : notice.width]
    return (items.T @ items)[np.triu_indices(notice.width)]


class Trio(Driver):
    def __init__(self, notice=None, spreads=(None,) * 3):
        self.now, self.spreads = 10**9, spreads
        self.keys = NodeKeys.fresh_set()
        self.records = [MemoryRecords(keep_parts=True) for _ in self.keys]
        self.nodes = [None] * 3
        self.letters = []
        self.crash_at = None  # (node, the kind of message that it dies on receiving)
        self.lose = None  # the same, for a message that never arrives
        for node in range(3):
            self.restart(node)
        super().__init__([lambda letters, node=node: self.step(node, letters) for node in range(3)])
        self.notice = notice
        if notice:
            self.open(notice)

    def restart(self, node):
        self.nodes[node] = Node(self.keys[node], BUDGET, lambda: self.now, self.spreads[node])

    def restore(self, node, records=None):
        """Put a node back to older records, or to none."""
        self.records[node] = records or MemoryRecords(keep_parts=True)
        self.restart(node)

    def step(self, node, letters):
        if self.crash_at == (node, type(letters[0].body)):
            self.crash_at = None
            self.restart(node)
            raise CrashError
        if self.lose == (node, type(letters[0].body)):
            self.lose = None
            raise CrashError
        self.letters += letters
        return self.nodes[node].step(self.records[node], letters)

    def contribute(self, rows):
        tickets = tickets_for(len(rows))
        vectors = vectors_of(self.notice, tickets, rows)
        assert not any(self.submit(self.notice.number, split(tickets, vectors)))
        return tickets, vectors

    def last_sent(self, kind):
        """Each node's latest message of this kind."""
        sent = {x.sender: x.body for x in self.letters if isinstance(x.body, kind)}
        return [sent[node] for node in range(3)]

    def opened(self):
        """Close the round, and return its totals as integers."""
        self.release = self.close(self.notice.number)[0].release
        return open_totals(answer.values for answer in self.last_sent(say.Answer))


class Stored(Driver):
    """The nodes of a folder, with their real stores and seals, in this process."""

    def __init__(self, folder):
        self.homes = [Home(folder / name) for name in ("node-a", "node-b", "node-c")]
        self.network, self.servers = self.homes[0].network, [None] * 3
        self.databases = [home.open_database() for home in self.homes]
        for node in range(3):
            self.restart(node)
        super().__init__([lambda letters, node=node: self.step(node, letters) for node in range(3)])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for database in self.databases:
            database.close()

    def restart(self, node):
        self.servers[node] = NodeServer(self.homes[node], self.network, self.databases[node])

    def step(self, node, letters):
        reply = self.servers[node].step("shop", sealing.encode_letters(letters))
        return sealing.decode_letters(reply)

    def begin(self, notice):
        self.notice = replace(notice, network=self.network.id)
        self.open(self.notice)

    def contribute(self, items):
        """One person for each of these item numbers."""
        notice, tickets = self.notice, tickets_for(len(items))
        uploads = split(tickets, vectors_of(notice, tickets, np.eye(notice.width)[items]))
        sealed = [
            [
                say.Part(upload[0].ticket, upload[0].upload, box, b"")
                for box in sealing.seal_upload(self.network, "shop", notice, upload)
            ]
            for upload in uploads
        ]
        assert not any(self.submit(notice.number, sealed))
        return uploads

    def counts(self):
        """Close the round. Without noise: how many people had each item."""
        copies = self.close(self.notice.number)
        signed = sealing.SignedRelease(
            self.notice, copies[0].release, [c.signature for c in copies]
        )
        totals, width = signed.verified(self.network).totals, self.notice.width
        rows, columns = np.triu_indices(width)
        assert not totals[rows != columns].any()
        return {item: count for item, count in enumerate(totals[rows == columns]) if count}
