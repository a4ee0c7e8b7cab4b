"""Counting, the floor, editions, limits and the device's collection, without any server."""

from collections import Counter
from itertools import combinations, permutations

import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokens.vendors import IDS, readers

import hushrec
from hushrec.crypto.identity import SecretKeys
from hushrec.errors import DeniedError, VerificationError
from hushrec.evaluation.metrics import measure
from hushrec.evaluation.splits import split
from hushrec.modes.tokens import editions
from hushrec.modes.tokens.training import edition_of, model_of
from hushrec.protocols.network import Party
from hushrec.protocols.tokens.collections import Collections, Visits
from hushrec.protocols.tokens.edition import Copy, Edition
from hushrec.protocols.tokens.limits import DAY, EXCHANGES_A_DAY, Cards, Tickets
from hushrec.protocols.tokens.tokens import mint, unpack
from hushrec.protocols.tokens.wallet import Got, Wallet
from hushrec.store.database import Database

NOW = 20_000.5 * DAY


def stocked(key=b"key", keyed=True):
    collections = Collections(key, keyed=keyed)
    collections.add(IDS)
    return collections


def pairs(edition):
    item_of = dict(zip(edition.own.tolist(), edition.ids, strict=True))
    rows = np.repeat(edition.ids, edition.sizes).tolist()
    found = zip(rows, edition.tokens.tolist(), edition.counts.tolist(), strict=True)
    return {(item, item_of.get(token, token)): count for item, token, count in found}


def tokens(*values):
    return np.array(values, np.uint32)


@given(st.lists(st.lists(st.integers(0, 9), min_size=1, max_size=12), min_size=20, max_size=40))
def test_an_edition_has_exactly_the_counts_that_three_people_stand_behind(people):
    collections = stocked()
    lengths, items = [len(p) for p in people], np.concatenate(people)
    collections.replay(IDS, Visits(np.array(lengths, np.int32), items.astype(np.int32)))
    edition = Edition.decode(collections.edition().encode())
    true = Counter(pair for p in people for pair in permutations({IDS[k] for k in p}, 2))
    assert pairs(edition) == {pair: count for pair, count in true.items() if count >= 3}
    totals = [sum(k in p for p in people) for k in range(len(IDS))]
    assert edition.totals.tolist() == [total if total >= 3 else 0 for total in totals]


def test_a_full_collection_keeps_its_regulars_and_lifts_no_newcomer_over_the_floor():
    collections, rng = stocked(), np.random.default_rng(0)
    for visit in range(5000):
        collections.exchange("a0", tokens(7), b"%d" % visit)
    for once in (rng.choice(2**24 - 8, 16_000, replace=False) + 8).reshape(-1, 16):
        collections.exchange("a0", once.astype(np.uint32), b"")
    found = {token: n for (item, token), n in pairs(collections.edition()).items() if item == "a0"}
    assert found == {7: pytest.approx(5000, rel=0.1)}


def test_an_edition_needs_twenty_different_people():
    collections = stocked()
    for _ in range(2):
        for visit in range(100):
            collections.exchange("a0", tokens(), b"%d" % (visit % 19))
        assert collections.edition() is None
        collections.exchange("a0", tokens(), b"the twentieth")
        assert collections.edition() is not None
    with pytest.raises(hushrec.InputError, match="only 19 people"):
        collections.replay(
            ["unknown", *IDS[1:]],
            Visits(np.ones(25, np.int32), np.arange(-5, 20).clip(0).astype(np.int32)),
        )


def test_keyed_tokens_follow_from_the_key_and_random_ones_do_not():
    own = stocked().counts.own.tolist()
    assert own == stocked().counts.own.tolist()
    assert not set(own) & set(stocked(b"other").counts.own.tolist())
    assert stocked(keyed=False).counts.own.tolist() != stocked(keyed=False).counts.own.tolist()
    assert mint(b"key", IDS[0], ()) == own[0] != mint(b"key", IDS[0], own)


def test_under_random_minting_an_item_hands_on_only_published_tokens():
    collections = stocked(keyed=False)
    for visit in range(20):
        collections.exchange("a0", tokens(7, *[8] * (visit < 2)), b"%d" % visit)
    edition = collections.edition()
    assert {edition.drawn(0, 1) for _ in range(6000)} == {1, 7}


@pytest.mark.parametrize("minting", ["keyed", "random"])
def test_a_saved_model_shows_nothing_that_two_people_stand_behind(minting, tmp_path):
    def trained(extra):
        visits = readers("ab")
        rows = [(f"u{k // 5}", IDS[item]) for k, item in enumerate(visits.items)]
        rows += [(f"z{k}", item) for k in range(extra) for item in ("secret-one", "secret-two")]
        model = hushrec.train(
            pd.DataFrame(rows, columns=["user", "item"]), mode="tokens", minting=minting
        )
        model.save(tmp_path / "model")
        return model, (tmp_path / "model").read_bytes()

    model, saved = trained(2)
    assert b"secret" not in saved
    assert {result.item[0] for result in model.recommend(["b0"], 3)} == {"b"}
    model, saved = trained(3)
    assert b"secret" in saved


def test_three_vendors_summed_come_near_one(loans, books):
    train, test = split(loans.histories())
    parts = [type(train)(train.users[k::3], train.items, train.interest[k::3]) for k in range(3)]
    three = [edition_of(part, books, b"%d" % k, keyed=True) for k, part in enumerate(parts)]
    one = [edition_of(train, books, b"0", keyed=True)]
    central, group, alone = (
        measure(model_of(each, books), train, test, 20).ndcg for each in (one, three, three[:1])
    )
    assert group >= 0.95 * central
    assert group > alone


def test_a_ticket_counts_once_for_each_item_whatever_card_it_shows():
    cards, shown = Cards(), [b""]
    for item in "ab":
        verdict, card = cards.punch(b"ann", shown[-1], item, NOW)
        assert verdict == "counted"
        shown.append(card)
    borrowed = cards.punch(b"bo", cards.punch(b"bo", b"", "x", NOW)[1], "y", NOW)[1]
    for card in *shown, borrowed:
        assert {cards.punch(b"ann", card, item, NOW)[0] for item in "ab"} <= {"repeat", "old card"}
    verdicts = Counter()
    for k in range(60):
        verdict, card = cards.punch(b"ann", shown[-1], f"item {k}", NOW)
        verdicts[verdict] += 1
        shown.append(card)
    assert verdicts == {"counted": EXCHANGES_A_DAY - 2, "limit": 62 - EXCHANGES_A_DAY}
    assert len({len(card) for card in shown[1:]}) == 1
    assert set(cards._used.values()) == {EXCHANGES_A_DAY, 2}  # all that the vendor remembers
    assert cards.punch(b"ann", shown[-1], "new", NOW + DAY)[0] == "counted"


def test_a_ticket_is_one_vendors_and_lasts_a_day():
    tickets = Tickets(b"secret")
    first, second = (tickets.issue("ann", NOW + k * DAY / 2) for k in (0, 1))
    assert tickets.verify(first, NOW) == tickets.verify(second, NOW + DAY)
    for vendor, ticket, now in (
        (tickets, first, NOW + DAY),
        (Tickets(b"other"), first, NOW),
        (tickets, "1.é", NOW),
    ):
        with pytest.raises(DeniedError):
            vendor.verify(ticket, now)


def test_a_registered_user_shows_the_same_tokens_and_an_anonymous_one_a_new_draw():
    wallet, registered, anonymous = Wallet(), [], []
    for token in range(1, 301):
        wallet.keep(Got(token, "shop", f"item {token}"))
        registered.append(wallet.show("library", "registered", friends=False))
        anonymous.append(wallet.show("library", "anonymous", friends=False))
    assert {len(shown) for shown in registered + anonymous} == {48}
    assert [unpack(shown).tolist() for shown in set(registered[15:256])] == [[*range(1, 17)]]
    assert len(set(anonymous[40:])) == 260
    assert wallet.tokens(friends=False) == [*range(300, 44, -1)]


@pytest.fixture(scope="module")
def signer():
    keys = SecretKeys.generate()
    collections = stocked()
    collections.replay(IDS, readers("a"))
    edition = collections.edition()

    def signed(serial, edition=edition):
        data = b"" if edition is None else edition.encode()
        return Copy("east", serial, [], memoryview(data)).signed(keys)

    return Party("east", "site", "http://127.0.0.1:1", keys.public), signed, edition


def test_copies_may_come_twice_and_in_any_order(signer, tmp_path):
    vendor, signed, _ = signer
    copies, database = [signed(1), signed(2), signed(3, None)], Database(tmp_path / "db")
    database.migrate()
    with database.writing() as tx:
        for some in (*combinations(copies, 2), copies):
            for order in permutations(some):
                editions.keep_only(tx, [])
                for data in order * 2:
                    editions.take(tx, data, vendor)
                assert editions.signed(tx, "east") == some[-1]
                assert len(editions.of_peers(tx)) == (copies[-1] not in some)
        with pytest.raises(hushrec.RefusedError, match="the other way"):
            editions.take(tx, signed(4), vendor, keyed=False)
    database.close()


def test_a_changed_copy_or_one_under_the_floor_is_refused(signer):
    vendor, signed, edition = signer
    copy = Copy.verified(signed(1), vendor)
    louder = memoryview(edition._replace(counts=edition.counts * 2).encode())
    changes = {"serial": 9}, {"vendor": "west"}, {"readers": [bytes(32)]}, {"edition": louder}
    faulty = [msgspec.msgpack.encode(msgspec.structs.replace(copy, **c)) for c in changes]
    faulty += [b"", signed(1, edition._replace(counts=edition.counts % 3))]
    faulty += [signed(1, edition._replace(sizes=edition.sizes + 1))]
    for data in faulty:
        with pytest.raises(VerificationError):
            Copy.verified(data, vendor)
