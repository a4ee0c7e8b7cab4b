"""The site's side of a round: it gives the nodes a command and relays their letters."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

from hushrec.privacy.budget import Budget
from hushrec.protocols.shares import messages as say
from hushrec.protocols.shares.keys import NodeKeys
from hushrec.protocols.shares.messages import NODES, SITE, Letter, Message
from hushrec.protocols.shares.node import Node
from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.records import MemoryRecords
from hushrec.protocols.shares.release import Release
from hushrec.protocols.shares.upload import Upload

Step = Callable[[list[Letter]], list[Letter]]


class Driver:
    """Runs three nodes in step. Every command can be given again after a failure."""

    def __init__(self, nodes: Sequence[Step]) -> None:
        self._nodes = nodes

    @classmethod
    def in_memory(cls, budget: Budget, *, withdrawals: bool = False) -> "Driver":
        """Three fresh nodes in this process."""
        nodes = [Node(keys, budget, time.time) for keys in NodeKeys.fresh_set()]
        return cls([partial(node.step, MemoryRecords(keep_parts=withdrawals)) for node in nodes])

    def open(self, notice: Notice) -> None:
        self._run([say.Open(notice.number, notice)] * 3)

    def submit(self, number: int, uploads: Sequence[Upload]) -> list[str]:
        """For each upload, why it was refused, or "" where it counts."""
        commands = [say.Submit(number, [upload[node] for upload in uploads]) for node in NODES]
        return cast(say.Checked, self._run(commands)).refusals

    def withdraw(self, number: int, tickets: list[bytes]) -> None:
        self._run([say.Withdraw(number, tickets)] * 3)

    def close(self, number: int) -> Release:
        return cast(say.Opened, self._run([say.Close(number)] * 3)).release

    def _run(self, commands: Sequence[Message]) -> Message:
        letters = [Letter(SITE, node, commands[node]) for node in NODES]
        while letters[0].to != SITE:
            inboxes = [[letter for letter in letters if letter.to == node] for node in NODES]
            letters = [sent for node in NODES for sent in self._nodes[node](inboxes[node])]
        return letters[0].body
