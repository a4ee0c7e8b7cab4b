"""The driver, with its three nodes at the other end of HTTP."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from typing import Any

from hushrec.client.transport import Transport
from hushrec.errors import HushrecError, RefusedError, UnavailableError
from hushrec.protocols.calls import Link
from hushrec.protocols.network import Network
from hushrec.protocols.shares import sealing
from hushrec.protocols.shares.driver import Driver
from hushrec.protocols.shares.messages import Letter
from hushrec.store.home import Home

_PATIENCE = 4 * 3600  # seconds: closing a round can replay every upload
_USUAL_PATIENCE = 120


def remote_driver(home: Home, network: Network, *, patient: bool = False) -> Driver:
    timeout = _PATIENCE if patient else _USUAL_PATIENCE
    transports = [Transport(node.url, node.certificate, timeout=timeout) for node in network.nodes]
    links = [Link(network.id, home.keys, node) for node in network.nodes]
    pool = ThreadPoolExecutor(12, "hushrec-nodes")

    def step(node: int, letters: list[Letter]) -> list[Letter]:
        body = sealing.encode_letters(letters)
        headers = links[node].headers(home.party.name, body)
        try:
            reply = transports[node].send("POST", "/v1/step", content=body, headers=headers)
            return sealing.decode_letters(reply.content)
        except HushrecError as error:
            # Only a refusal is the caller's concern. The rest is for the operators to mend.
            kind = type(error) if isinstance(error, RefusedError) else UnavailableError
            raise kind(f"node {network.nodes[node].name}: {error}") from None

    def together(deliver: Callable[[int], Any], nodes: Sequence[int]) -> list[Any]:
        """Wait for all, so that no step is still under way when a command is given again."""
        calls = [pool.submit(deliver, node) for node in nodes]
        wait(calls)
        return [call.result() for call in calls]

    return Driver([partial(step, node) for node in range(len(transports))], together)
