"""Whatever a file or message holds, its parser gives a result that works or one of our errors."""

import msgspec
import numpy as np
import pytest
from limits.fuzzing import damaged_bytes, damaged_message, fuzz, randoms
from limits.model_files import CATALOG, damaged_model, trained

import hushrec
from hushrec.crypto.identity import SecretKeys
from hushrec.errors import InputError, VerificationError
from hushrec.ledger.checkpoint import Checkpoint, parse_checkpoint, verify_checkpoint
from hushrec.models import file
from hushrec.modes.tokens.model import TokenModel
from hushrec.protocols.tokens.edition import Edition
from hushrec.protocols.tokens.weighing import weigh

KINDS = [
    ("exact", "ease"),
    ("shares", "ease"),
    ("encrypted", "neighbours"),
    ("tokens", "tokens"),
    *(("consent", name) for name in ("pearson", "clusters", "neighbours")),
    *(("cohorts", name) for name in ("tree", "projection", "hyrec")),
]
RATINGS = {"i00": 5.0, "i01": 1.0, "i02": 3.0, "i07": 4.0}


def use(model):
    for results in model.recommend(), model.recommend(RATINGS), model.similar(model.catalog.ids[0]):
        assert all(result.item in model.catalog for result in results)
    model.recommend(list(RATINGS), categories=["a"], pins=["i03"])
    assert len(model.predict(RATINGS, ["i03", "i11"])) == 2


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("mode", "name"), KINDS)
def test_model_files(mode, name, tmp_path, record_property):
    good, path = file.encode(trained(mode, name).contents), tmp_path / "model.hush"

    def attempt(random):
        path.write_bytes(damaged_model(random, good))
        use(model := hushrec.load(path))
        if mode == "shares":  # as a site does with a published file
            use(hushrec.refresh(model, CATALOG))

    record_property("inputs", fuzz(30, randoms, attempt))


def test_starts_that_wrap_around_are_refused():
    """Their differences all look positive, and SciPy would then write past its arrays."""
    starts = np.array([0, 2**31 - 1, -(2**31), -1, 0], np.int32)
    arrays = {".starts": starts, ".columns": starts[:0], ".values": np.zeros(0, np.float32)}
    with pytest.raises(InputError), file.checking("a file"):
        file.matrix_from(arrays, "", 4)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_vendors_editions_and_collections(record_property):
    own, counts = np.arange(1, 13, dtype=np.uint32), np.full(12, 50, np.uint32)
    edition = Edition(
        CATALOG.ids, own, counts, np.ones(12, np.uint32), own[::-1].copy(), counts, True
    )
    parcel = TokenModel(CATALOG, weigh([edition], CATALOG)).parcel()

    def attempt(random):
        if random.random() < 0.5:
            found = Edition.decode(damaged_message(random, edition.encode()))
            assert len(found.tokens) == len(found.counts)
        else:
            TokenModel.from_parcel(damaged_message(random, parcel, msgspec.json)).recommend()

    record_property("inputs", fuzz(60, randoms, attempt))


def test_checkpoints(record_property):
    keys, true = SecretKeys.generate(), Checkpoint("shop.example", 12, bytes(32))
    good = true.signed(keys)

    def attempt(random):
        odd = random.choice(["\x85", "\u2028", "\x1c", "\udc80", "— a b\n", "\n", "=", " "])
        place = random.randrange(len(good))
        note = random.choice([
            damaged_bytes(random, good.encode()).decode(errors="surrogateescape"),
            good[:place] + odd + good[place:],
        ])  # fmt: skip
        parse_checkpoint(note)
        assert verify_checkpoint(note, true.origin, keys.public) == true

    record_property("inputs", fuzz(200, randoms, attempt))
    for endless in "a\n1\n" + "A" * 43 + "=\n" + "x\n" * 10**6, good + "— a " + "AAAA" * 10**6:
        with pytest.raises(VerificationError):
            parse_checkpoint(endless)
