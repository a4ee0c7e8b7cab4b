"""Whatever a file or message holds, its parser gives a result that works or one of our errors."""

import msgspec
import numpy as np
import pandas as pd
import pytest
from limits.fuzzing import damaged_array, damaged_bytes, damaged_message, fuzz, randoms
from safetensors.numpy import load, save

import hushrec
from hushrec.crypto.identity import SecretKeys
from hushrec.errors import VerificationError
from hushrec.ledger.checkpoint import Checkpoint, parse_checkpoint, verify_checkpoint
from hushrec.models import file
from hushrec.modes.encrypted.answered import public_contents
from hushrec.modes.tokens.model import TokenModel
from hushrec.privacy.budget import Budget
from hushrec.protocols.pair import Terms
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
CATALOG = hushrec.Catalog(
    hushrec.Item(f"i{k:02}", f"book {k % 4}", categories=("a",), added=k, popularity=k + 1)
    for k in range(12)
)
RATINGS = {"i00": 5.0, "i01": 1.0, "i02": 3.0, "i07": 4.0}


def trained(mode, name):
    if mode == "encrypted":
        return hushrec.Model(public_contents(CATALOG, Terms.checked(Budget.for_people(8, 1))))
    rows = [
        (f"u{u}", f"i{(u % 2 * 5 + k):02}", 1 + (u + k) % 5) for u in range(200) for k in range(7)
    ]
    events = pd.DataFrame(rows, columns=["user", "item", "rating"])
    return hushrec.train(events, mode=mode, model=name, catalog=CATALOG)


def damaged_model(random, data):
    if random.random() < 0.1:
        return damaged_bytes(random, data)
    arrays = dict(sorted(load(data).items()))
    name = random.choice([*arrays, *(name for name in arrays if name.startswith("mode."))])
    if bytes(arrays[name])[:2] in (b'{"', b"[{"):
        text = damaged_message(random, bytes(arrays[name]), msgspec.json)
        arrays[name] = np.frombuffer(text, np.uint8)
    elif random.random() < 0.05:
        del arrays[name]
    else:
        arrays[name] = np.ascontiguousarray(damaged_array(random, arrays[name]))
    return save(arrays)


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

    record_property("inputs", fuzz(40, randoms, attempt))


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
