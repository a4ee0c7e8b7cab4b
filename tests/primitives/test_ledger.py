import pytest
from hypothesis import given
from hypothesis import strategies as st

from hushrec.crypto.identity import SecretKeys
from hushrec.errors import VerificationError
from hushrec.ledger import merkle
from hushrec.ledger.checkpoint import Checkpoint, verify_checkpoint


def by_definition(entries):
    if len(entries) == 1:
        return merkle.leaf_hash(entries[0])
    left = max(2**k for k in range(9) if 2**k < len(entries))
    return merkle.node_hash(by_definition(entries[:left]), by_definition(entries[left:]))


@given(st.integers(1, 70), st.data())
def test_proofs_hold_for_the_true_log_and_for_no_other(size, data):
    entries, tree, stored = [b"%d" % k for k in range(size)], merkle.Frontier(), {}
    for entry in entries:
        stored |= tree.add(entry)
    root, index = tree.root(), data.draw(st.integers(0, size - 1))
    assert root == by_definition(entries)
    included, continued = (
        [merkle.run_hash(run, stored.get) for run in runs]
        for runs in (merkle.inclusion_runs(index, size), merkle.consistency_runs(index + 1, size))
    )
    merkle.verify_inclusion(merkle.leaf_hash(entries[index]), index, size, included, root)
    merkle.verify_consistency(index + 1, size, continued, by_definition(entries[: index + 1]), root)
    edited = by_definition([*entries[:index], b"edited"])
    with pytest.raises(VerificationError):
        merkle.verify_inclusion(merkle.leaf_hash(b"edited"), index, size, included, root)
    with pytest.raises(VerificationError):
        merkle.verify_consistency(index + 1, size, continued, edited, root)


def test_a_checkpoint_is_a_signed_note():
    keys, checkpoint = SecretKeys.generate(), Checkpoint("hushrec/shop", 12, bytes(32))
    note = checkpoint.signed(keys)
    assert note.startswith(f"hushrec/shop\n12\n{'A' * 43}=\n\n— hushrec/shop ")
    witnessed = note + "— witness.example AAAAAAAA\n"
    assert verify_checkpoint(witnessed, "hushrec/shop", keys.public) == checkpoint
    for text, origin, key in (
        (note.replace("\n12\n", "\n13\n"), "hushrec/shop", keys),
        (note, "hushrec/other", keys),
        (note, "hushrec/shop", SecretKeys.generate()),
        (note.partition("—")[0], "hushrec/shop", keys),
    ):
        with pytest.raises(VerificationError):
            verify_checkpoint(text, origin, key.public)
