"""The contract itself, called as anyone could call it."""

import hashlib
import random

import pytest

from hushrec.errors import InputError, NotFoundError, VerificationError
from hushrec.ledger import merkle
from hushrec.ledger.checkpoint import Checkpoint
from hushrec.ledger.contract import Contract, compiled, deployment
from hushrec.ledger.ethereum import Web3, Web3Exception

ORIGIN = "hushrec/shop"


class Log:
    """Leaves that are alike, so that a log of any size is cheap, but for one that may differ."""

    def __init__(self, odd=-1):
        self._odd, self._alike = odd, [merkle.leaf_hash(b"")]
        for _ in range(64):
            self._alike.append(merkle.node_hash(self._alike[-1], self._alike[-1]))

    def root(self, size):
        return merkle.run_hash((0, size), self._complete)

    def step(self, old, new):
        proof = [merkle.run_hash(run, self._complete) for run in merkle.consistency_runs(old, new)]
        return new, self.root(new), proof

    def _complete(self, run):
        start, end = run
        if not start <= self._odd < end:
            return self._alike[(end - start).bit_length() - 1]
        if end - start == 1:
            return merkle.leaf_hash(b"odd")
        middle = (start + end) // 2
        return merkle.node_hash(self._complete((start, middle)), self._complete((middle, end)))


class Numbered(Log):
    """Leaves that all differ."""

    def __init__(self, size):
        tree = merkle.Frontier()
        self._complete = {run: h for k in range(size) for run, h in tree.add(b"%d" % k).items()}.get


class Deployed:
    def __init__(self, chain, size, root):
        self.web3 = Web3(Web3.HTTPProvider(chain.url), middleware=[])  # it passes reasons on
        self.writer, self.owner, self.stranger = self.web3.eth.accounts[:3]
        made = self.send(deployment(self.web3, Checkpoint(ORIGIN, size, root), self.owner))
        self.contract = Contract(self.web3, made["contractAddress"], ORIGIN)

    def send(self, call, sender=None):
        """A block takes it, whatever it does. If it failed there, raise the reason."""
        transaction = {"from": sender or self.writer, "gas": 10**6, **call}
        sent = self.web3.eth.send_transaction(transaction)
        receipt = self.web3.eth.wait_for_transaction_receipt(sent, poll_latency=0.005)
        if not receipt["status"]:
            self.web3.eth.call(transaction)
        return receipt

    def anchor(self, step, sender=None):
        return self.send(self.contract.anchoring(*step), sender)

    def permit(self, writer, sender):
        data = self.web3.eth.contract(abi=compiled()["abi"]).encode_abi("permit", [writer])
        self.send({"to": self.contract.address, "data": data}, sender)

    def accepts(self, step):
        try:
            self.web3.eth.call({"from": self.writer, **self.contract.anchoring(*step)})
        except Web3Exception as error:
            if "not a continuation" not in str(error):
                raise
            return False
        return True


def python_accepts(old, old_root, step):
    size, root, proof = step
    try:
        merkle.verify_consistency(old, size, proof, old_root, root)
    except VerificationError:
        return False
    return True


def spoiled(step, draw):
    size, root, proof = step
    at, junk = draw.randrange(len(proof)), draw.randbytes(32)
    return [
        (size, junk, proof),
        (size, root, [*proof[:at], junk, *proof[at + 1 :]]),
        (size, root, proof[:at] + proof[at + 1 :]),
        (size, root, proof[::-1]),
        (size, root, [*proof, junk][:65]),
        (size, root, []),
        (min(size + 1, 2**64 - 1), root, proof),
        (min(size * 2, 2**64 - 1), root, proof),
    ]


def test_the_contract_agrees_with_the_python_verifier(chain):
    draw, small, large = random.Random(0), Numbered(20), Log(odd=12345)
    sizes = sorted({2**k + d for k in (5, 16, 32, 63) for d in (-1, 0, 1)} | {2**64 - 1})
    sizes = sorted(sizes + [draw.getrandbits(bits) + 40 for bits in range(8, 64, 8)])
    refused = 0
    for log, reached in (small, range(1, 21)), (large, sizes):
        held = Deployed(chain, reached[0], log.root(reached[0]))
        for at, old in enumerate(reached[:-1]):
            steps = [log.step(old, new) for new in reached[at + 1 :]]
            assert all(map(held.accepts, steps)), old
            for step in spoiled(draw.choice(steps), draw):
                expected = python_accepts(old, log.root(old), step)
                assert held.accepts(step) == expected, (old, step)
                refused += not expected
            held.anchor(steps[0])
            assert held.contract.latest() == (ORIGIN, *steps[0][:2])
    assert refused > 200


@pytest.mark.parametrize("size", [8, 11])
def test_a_fork_a_shrink_and_a_strangers_key_are_refused(chain, size):
    log = Log()
    held = Deployed(chain, size, log.root(size))
    for step, sender, reason in [
        (Log(odd=0).step(size, 20), held.writer, "not a continuation"),
        (Log(odd=size - 1).step(size, 20), held.writer, "not a continuation"),
        ((size, Log(odd=3).root(size), []), held.writer, "must grow"),
        ((5, log.root(5), log.step(5, size)[2]), held.writer, "must grow"),
        (log.step(size, 20), held.stranger, "not the permitted key"),
        (log.step(size, 20), held.owner, "not the permitted key"),
    ]:
        with pytest.raises(Web3Exception, match=reason):
            held.anchor(step, sender)
    assert held.contract.latest() == (ORIGIN, size, log.root(size))


def test_only_the_owner_changes_the_permitted_key(chain):
    log = Log()
    held = Deployed(chain, 3, log.root(3))
    for sender in held.writer, held.stranger:
        with pytest.raises(Web3Exception, match="not the owner"):
            held.permit(held.stranger, sender)
    held.permit(held.stranger, held.owner)
    with pytest.raises(Web3Exception, match="not the permitted key"):
        held.anchor(log.step(3, 4))
    held.anchor(log.step(3, 4), held.stranger)
    assert held.contract.latest().size == 4


def test_an_address_must_hold_this_contract_for_this_log(chain):
    held = Deployed(chain, 1, bytes(32))
    web3, address = held.web3, held.contract.address
    assert Contract(web3, address.lower(), ORIGIN).address == address
    with pytest.raises(VerificationError, match="another log"):
        Contract(web3, address, "hushrec/other")
    with pytest.raises(NotFoundError, match="no contract"):
        Contract(web3, held.stranger, ORIGIN)
    for mistyped in address[:-1], "0x" + address[2:].swapcase(), "shop.eth":
        with pytest.raises(InputError, match="mistyped"):
            Contract(web3, mistyped, ORIGIN)
    chain("anvil_setCode", address, compiled()["bytecode_runtime"] + "00")
    with pytest.raises(VerificationError, match="not hushrec's"):
        Contract(web3, address, ORIGIN)


def test_the_code_is_what_deployed_contracts_hold():
    """Any change to it would make `ledger verify` refuse all of them."""
    code = hashlib.sha256(compiled()["bytecode_runtime"].encode()).hexdigest()
    assert code == "86b98ba0247faa76e481eb5e4250a0b4a80230d30466cee08edf845bc25fc633"


@pytest.mark.parametrize(
    ("old", "new"), [(99, 110), (999_999, 1_900_000), (10**9 - 1, 10**9 + 10**6)]
)
def test_the_gas_of_one_checkpoint(chain, old, new):
    log = Log()
    held = Deployed(chain, old, log.root(old))
    deploying = held.web3.eth.get_block("latest")["gasUsed"]
    gas = held.anchor(log.step(old, new))["gasUsed"]
    print(f"\n{old:,} to {new:,} entries: {gas:,} gas; deploying: {deploying:,}")
    assert gas < 100_000
