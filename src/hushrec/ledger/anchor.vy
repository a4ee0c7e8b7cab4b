# pragma version 0.4.3
# pragma evm-version paris
"""
@title The anchor of one hushrec ledger
@license Apache-2.0
@notice Holds a log's newest checkpoint, and takes another only if it continues that one.
        Nobody, the owner included, can shorten the log, fork it or replace this code.
"""

event Anchored:
    size: uint64
    root: bytes32

event Permitted:
    writer: indexed(address)

LEVELS: constant(uint256) = 64

# These are not immutables, which would become part of the code: a verifier compares that whole.
origin: public(String[128])
owner: public(address)
writer: public(address)
size: uint64
root: bytes32


@deploy
def __init__(origin: String[128], owner: address, size: uint64, root: bytes32):
    assert size > 0, "the log is empty"
    self.origin = origin
    self.owner = owner
    self._permit(msg.sender)
    self._hold(size, root)


@external
@view
def latest() -> (uint64, bytes32):
    return self.size, self.root


@external
def anchor(size: uint64, root: bytes32, proof: DynArray[bytes32, LEVELS + 1]):
    assert msg.sender == self.writer, "not the permitted key"
    assert size > self.size, "the log must grow"
    assert self._continues(size, root, proof), "not a continuation"
    self._hold(size, root)


@external
def permit(writer: address):
    assert msg.sender == self.owner, "not the owner"
    self._permit(writer)


def _permit(writer: address):
    self.writer = writer
    log Permitted(writer=writer)


def _hold(size: uint64, root: bytes32):
    self.size = size
    self.root = root
    log Anchored(size=size, root=root)


@view
def _continues(size: uint64, root: bytes32, proof: DynArray[bytes32, LEVELS + 1]) -> bool:
    """
    @dev RFC 9162 section 2.1.4.2, one level of the tree at a time. `old` and `new` (there fn and
         sn) number the nodes on that level which hold each tree's last leaf.
    """
    old: uint256 = convert(self.size, uint256) - 1
    new: uint256 = convert(size, uint256) - 1
    for _: uint256 in range(LEVELS):
        if old & 1 == 0:
            break
        old >>= 1
        new >>= 1

    # The proof begins with the subtree where the old tree ends, unless that is the old tree.
    before: bytes32 = self.root
    used: uint256 = 0
    if old != 0:
        if len(proof) == 0:
            return False
        before = proof[0]
        used = 1
    after: bytes32 = before

    for _: uint256 in range(LEVELS):
        if new == 0:
            break
        if old & 1 == 1 or old < new:  # otherwise this node has no sibling
            if used == len(proof):
                return False
            if old & 1 == 1:
                before = self._node(proof[used], before)
                after = self._node(proof[used], after)
            else:
                after = self._node(after, proof[used])
            used += 1
        old >>= 1
        new >>= 1
    return used == len(proof) and before == self.root and after == root


@pure
def _node(left: bytes32, right: bytes32) -> bytes32:
    return sha256(concat(b"\x01", left, right))
