"""The contract in anchor.vy: reading one, and the transactions that make and advance one."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from hushrec.errors import InputError, NotFoundError, VerificationError
from hushrec.ledger.checkpoint import Checkpoint
from hushrec.ledger.ethereum import Web3, compile_code

Call = dict[str, Any]  # a transaction's `data` and `to`


@cache
def compiled() -> dict[str, Any]:
    source = files("hushrec.ledger").joinpath("anchor.vy").read_text("utf-8")
    return dict(compile_code(source, output_formats=["abi", "bytecode", "bytecode_runtime"]))


def checked_address(text: str) -> str:
    """Mixed case is a checksum (EIP-55), which must then hold."""
    if re.fullmatch("0x([0-9a-f]{40}|[0-9A-F]{40})", text) or Web3.is_checksum_address(text):
        return Web3.to_checksum_address(text)
    raise InputError("an address is mistyped; copy it again, as 0x and 40 hex digits")


def deployment(web3: Web3, first: Checkpoint, owner: str) -> Call:
    """Whoever sends it becomes the permitted key."""
    factory = web3.eth.contract(abi=compiled()["abi"], bytecode=compiled()["bytecode"])
    return {
        "data": factory.constructor(first.origin, owner, first.size, first.root).data_in_transaction
    }


class Contract:
    """One exists only for an address that holds exactly our code, bound to this log."""

    def __init__(self, web3: Web3, address: str, origin: str) -> None:
        self.address, self.origin = checked_address(address), origin
        self._contract = web3.eth.contract(Web3.to_checksum_address(address), abi=compiled()["abi"])
        code = web3.eth.get_code(self._contract.address)
        if not code:
            raise NotFoundError(
                f"this chain has no contract at {self.address}; check the address, and that the"
                " node is on the right chain and up to date"
            )
        if code.to_0x_hex() != compiled()["bytecode_runtime"]:
            raise VerificationError(
                f"the contract at {self.address} is not hushrec's; check the address"
            )
        if self._read("origin") != origin:
            raise VerificationError(
                f"the contract at {self.address} anchors another log than {origin}; check the"
                " address"
            )

    def latest(self) -> Checkpoint:
        return Checkpoint(self.origin, *self._read("latest"))

    def owner(self) -> str:
        return str(self._read("owner"))

    def writer(self) -> str:
        return str(self._read("writer"))

    def anchoring(self, size: int, root: bytes, proof: Sequence[bytes]) -> Call:
        data = self._contract.encode_abi("anchor", [size, root, proof])
        return {"to": self.address, "data": data}

    def _read(self, name: str) -> Any:
        return self._contract.functions[name]().call(block_identifier="latest")
