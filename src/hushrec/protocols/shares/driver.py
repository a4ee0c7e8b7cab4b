"""The site's side of a round: it gives the nodes a command and relays their letters."""

import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

from hushrec.errors import BehindError, RefusedError
from hushrec.privacy.budget import Budget
from hushrec.protocols.shares import messages as say
from hushrec.protocols.shares.keys import NodeKeys
from hushrec.protocols.shares.messages import NODES, SITE, Letter, Message
from hushrec.protocols.shares.node import Node
from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.records import MemoryRecords
from hushrec.protocols.shares.upload import Upload

M = TypeVar("M", bound=Message)
Step = Callable[[list[Letter]], list[Letter]]
Each = Callable[[Callable[[int], Any], Sequence[int]], Iterable[Any]]


class Driver:
    """Runs three nodes in step, one command at a time. After a failure, give it again.

    `each` is `map`, or an executor's where the nodes can work at the same time.
    """

    def __init__(self, nodes: Sequence[Step], each: Each = map) -> None:
        self._nodes, self._each = nodes, each

    @classmethod
    def in_memory(cls, budget: Budget) -> "Driver":
        """Three fresh nodes in this process, which keep no parts and so take no withdrawals."""
        nodes = [Node(keys, budget, time.time) for keys in NodeKeys.fresh_set()]
        return cls([partial(node.step, MemoryRecords(keep_parts=False)) for node in nodes])

    def open(self, notice: Notice) -> list[bytes]:
        """Return the nodes' signatures."""
        replies = self._command([say.Open(notice.number, notice)] * 3, say.Accepted)
        return [reply.signature for reply in replies]

    def submit(self, number: int, uploads: Sequence[Upload]) -> list[str]:
        """For each upload, why it was refused, or "" where it counts."""
        commands = [say.Submit(number, [upload[node] for upload in uploads]) for node in NODES]
        return self._command(commands, say.Checked)[0].refusals

    def withdraw(self, number: int, tickets: list[bytes]) -> None:
        self._command([say.Withdraw(number, tickets)] * 3, say.Done)

    def ask(self, number: int, tickets: list[bytes]) -> tuple[list[bool], int]:
        """Whether each ticket is used up, and how many people count so far, at the most."""
        replies = self._command([say.Ask(number, tickets)] * 3, say.Held)
        held = (set(ids) for ids in zip(*(reply.uploads for reply in replies), strict=True))
        used = [b"" in ids or (len(ids) == 1 and None not in ids) for ids in held]
        return used, min(reply.people for reply in replies)

    def close(self, number: int) -> list[say.Opened]:
        """Each node's copy of the release."""
        return self._command([say.Close(number)] * 3, say.Opened)

    def abandon(self, number: int) -> None:
        self._command([say.Abandon(number)] * 3, say.Done)

    def sync(self) -> list[say.Standing]:
        """Let every node catch up with its peers, and say what it knows."""
        standings = self._run([say.Sync(0)] * 3, say.Standing)
        while any(standing.behind for standing in standings):
            standings = self._run([say.Repair(0)] * 3, say.Standing)
        return standings

    def _command(self, commands: Sequence[Message], reply: type[M]) -> list[M]:
        try:
            return self._run(commands, reply)
        except BehindError:
            self.sync()
            return self._run(commands, reply)

    def _run(self, commands: Sequence[Message], reply: type[M]) -> list[M]:
        letters = [Letter(SITE, node, commands[node]) for node in NODES]
        while any(letter.to != SITE for letter in letters):
            sent = self._each(partial(self._deliver, letters), NODES)
            letters = [letter for outbox in sent for letter in outbox]
        replies = [letter.body for letter in letters if isinstance(letter.body, reply)]
        if len(replies) != len(NODES):
            raise RefusedError("a node answered out of turn; check that all run the same release")
        return replies

    def _deliver(self, letters: list[Letter], node: int) -> list[Letter]:
        return self._nodes[node]([letter for letter in letters if letter.to == node])
