"""Python makes the vectors, and the browser must agree: encoding, sealing and ranking."""

import json
from base64 import b64decode, b64encode

import msgspec
import numpy as np
import pytest
from scipy.sparse import csr_array

import hushrec
from hushrec.crypto.identity import SecretKeys
from hushrec.data.catalog import Catalog
from hushrec.models.card import Card, Guarantee
from hushrec.models.content import fit_content
from hushrec.models.file import Contents
from hushrec.models.model import Model
from hushrec.privacy.budget import Budget
from hushrec.protocols.network import Network, Party
from hushrec.protocols.shares import upload
from hushrec.protocols.shares.messages import Part
from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.sealing import Mailroom, notice_statement, sealed_sizes
from hushrec.service.app import WEB
from hushrec.site import bundle
from hushrec.site.promotions import Promotions

ITEMS = [f"é{k}" for k in range(5000)]
PSEUDONYM = bytes(range(250, 234, -1))


@pytest.fixture(scope="module")
def js(chromium):
    """Runs a function's body, with the modules' exports in `m` and its argument in `v`."""
    page = chromium.new_page()
    page.route("**/*.js", lambda r: r.fulfill(path=WEB / r.request.url.rpartition("/")[2]))
    page.route("**/", lambda route: route.fulfill(content_type="text/html"))
    page.goto("http://localhost/")
    page.evaluate(
        "async names => window.m = Object.assign({}, ...await Promise.all("
        "names.map(name => import(`/${name}.js`))))",
        ["crypto", "hpke", "upload", "pins", "bundle", "shelf", "ranking"],
    )
    return lambda body, v: page.evaluate(
        f"async text => {{ const v = JSON.parse(text); {body} }}", msgspec.json.encode(v).decode()
    )


def encoded(js, notice, histories):
    return js(
        """return v.histories.map(history => m.toBase64(new Uint8Array(
          m.encode(v.notice, m.fromBase64(v.pseudonym), new Map(Object.entries(history))).buffer)))
        """,
        {"notice": notice, "pseudonym": PSEUDONYM, "histories": histories},
    )


@pytest.mark.parametrize("sizes", [[5000], [1700, 1600, 1700]])
def test_a_history_is_encoded_as_python_encodes_it(js, sizes):
    order = np.random.default_rng(0).permutation(len(ITEMS))
    notice = Notice(1, "census", 0, 0.5, ITEMS, sizes)
    if len(sizes) == 1:
        notice = msgspec.structs.replace(
            notice, kind="pairs", centre=(1000 // (1 + order // 9)).tolist()
        )
    rows = np.array([order < count for count in (0, 1, 2, 7, 60, 900, 5000)], np.float32)
    expected = upload.encode(notice, [PSEUDONYM] * len(rows), csr_array(rows))[:, : notice.width]
    histories = [{ITEMS[k]: 1 for k in np.flatnonzero(row)} for row in rows]
    found = np.array(
        [np.frombuffer(b64decode(z), "<i2") for z in encoded(js, notice, histories)], int
    )
    assert (found**2).sum(axis=1).tolist() == [256**2] * len(rows)
    # Each rounds at random, and then shrinks the vector a little if that made it too long.
    assert (abs(found[:, : notice.width] - expected) <= 1 + abs(expected) // 60).all()
    assert (found.min() < 0) == bool(notice.centre)


def test_weaker_interest_is_reported_less_often(js):
    notice = Notice(1, "pairs", 0, 0.5, ITEMS, [5000])
    (found,) = encoded(js, notice, [dict.fromkeys(ITEMS, 0.1) | {ITEMS[0]: 0.5}])
    x = np.frombuffer(b64decode(found), "<i2")[:5000]
    assert 800 < np.count_nonzero(x) < 1200  # a fifth, give or take seven deviations


def test_the_same_seeds_give_the_same_parts(js):
    vector = np.random.default_rng(0).integers(-256, 257, size=(1, 3000))
    (parts,) = upload.split([PSEUDONYM], vector)
    found = js(
        """const parts = await m.split(Int16Array.from(v.z), ...v.seeds.map(m.fromBase64));
        return parts.map(m.toBase64)""",
        {"z": vector[0].tolist(), "seeds": [parts[2].first, parts[2].second, parts[0].first[-16:]]},
    )
    assert found == [b64encode(part.first + part.second).decode() for part in parts]


def test_each_node_opens_its_own_part_only_and_no_seed_comes_twice(js):
    keys, roles = [SecretKeys.generate() for _ in range(4)], ["node"] * 3 + ["site"]
    parties = [Party(f"p{k}", roles[k], f"https://p{k}", keys[k].public) for k in range(4)]
    network = Network.of(parties, Budget(8, 1e-7), 100)
    notice = Notice(7, "pairs", 0, 1e-3, ["a", 'b"\u2028😀'], [2], network=network.id)
    stamp = " ".join(key.sign(notice_statement(network, notice)).hex() for key in keys[:3])
    uploads = js(
        """const pins = m.readPins(v.network, "https://p3");
        const notice = await m.verifyNotice(pins, { body: m.fromBase64(v.body), stamp: v.stamp });
        return Promise.all([0, 1].map(async () => {
          const interest = new Map([[notice.items[1], 1]]);
          const { id, parts } = await m.sealedUpload(pins, notice, v.ticket, interest);
          return [id, ...parts].map(m.toBase64);
        }))""",
        {"network": network, "body": notice.encoded, "stamp": stamp}
        | {"ticket": f"7.{PSEUDONYM.hex()}.{'0' * 32}"},
    )
    rooms, seeds = [Mailroom(key, network) for key in keys[:3]], set()
    for id_, *boxes in ([*map(b64decode, one)] for one in uploads):
        assert [len(box) for box in boxes] == sealed_sizes(notice)
        sealed = [Part(PSEUDONYM, id_, box, b"") for box in boxes]
        opened = [[room.unseal_part("p3", notice, part) for part in sealed] for room in rooms]
        assert [[bool(part.first) for part in row] for row in opened] == np.eye(3).tolist()
        first, second = (upload.shares_of(k, notice, [opened[k][k]])[0] for k in (0, 1))
        assert ((first + second) // 2)[:3].tolist() == [0, 256, 0]
        seeds |= {opened[2][2].first, opened[2][2].second, opened[0][0].first[-16:]}
    assert len(seeds) == 6


@pytest.fixture(scope="module")
def model(loans, books):
    """With promotions and a hidden item, and with weights that a bundle holds exactly."""
    trained = hushrec.train(loans, catalog=books)
    changes = {"b7": {"pinned": True}, "b8": {"boost": 40.0}, "b9": {"hidden": True}}
    changes["b1"] = {"aliases": ("first",), "vendor": "Straße"}
    items = (msgspec.structs.replace(item, **changes.get(item.id, {})) for item in trained.catalog)
    model = Model(trained.contents._replace(catalog=Catalog(items)))
    for matrix in model.weights.people, model.weights.text:
        matrix.data[matrix.indices == model.catalog.positions["b9"]] = 0
        largest = np.repeat(abs(matrix).max(axis=1).toarray(), np.diff(matrix.indptr))
        levels = np.rint(127 * np.sqrt(abs(matrix.data) / largest))
        matrix.data[:] = np.sign(matrix.data) * largest * (levels / 127) ** 2
    return model


def ranked(js, model, cases):
    met = {
        id_: json.loads(bundle.neighbours(model, id_)).get("item")
        for history, _ in cases
        for id_ in history
    }
    return js(
        """const bundle = new m.Bundle(m.fromBase64(v.bundle));
        return v.cases.map(([history, { include_seen: includeSeen, ...query }]) => {
          const shelf = new m.Shelf(bundle, Object.keys(history).flatMap(id => v.met[id] ?? []));
          return m.rank(shelf, Object.entries(history), { includeSeen, ...query }, true);
        })""",
        {"bundle": bundle.encode(model, np.zeros(0, np.uint32)), "cases": cases, "met": met},
    )


def test_lists_are_ranked_and_explained_as_python_does(js, model):
    histories = [{}, {"unknown": 1}, {"first": 0.5, "b1": 0.25}, {"b2": 1, "b30": 0.3, "b44": 1}]
    histories.append({f"b{k}": 1 / (1 + k % 3) for k in range(10, 200, 3)})
    queries = [
        {},
        {"n": 5, "offset": 3, "include_seen": True},
        {"categories": ["CRIME"], "exclude": ["b3", "b7"]},
        {"vendors": ["STRASSE"]},
        {"candidates": ["b5", "b9", "first", "b6"], "pins": ["b6", "b9"]},
        {"boosts": {"b8": 0.5, "b20": 100}, "n": 30},
    ]
    cases, promotions = [(h, q) for h in histories for q in queries], Promotions.of(model.catalog)
    for (history, query), found in zip(cases, ranked(js, model, cases), strict=True):
        expected = model.recommend(history, **promotions.added_to(query))
        assert [(e["item"], e["source"], [c["item"] for c in e["because"]]) for e in found] == [
            (result.item, result.source, result.because) for result in expected
        ]
        scores = [result.score for result in expected]
        assert [e["score"] for e in found] == pytest.approx(scores, rel=1e-3, abs=1e-6)


def test_an_item_beyond_the_bundle_is_ranked_through_its_neighbours(js, books, monkeypatch):
    monkeypatch.setattr(bundle, "USUAL_ITEMS", 20)
    weights = fit_content(books, np.arange(len(books), dtype=np.float32))
    card = Card("shares", "content", Guarantee(""))
    model, history = Model(Contents(card, books, weights, {})), {"b1": 1, "b100": 0.5}
    (found,) = ranked(js, model, [(history, {})])
    assert [entry["item"] for entry in found] == [r.item for r in model.recommend(history)]
