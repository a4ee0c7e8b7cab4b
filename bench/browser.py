"""The browser client in Chromium: its size, its speed, and what a bundle loses of a model."""

import re
import statistics
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import msgspec
import numpy as np
from generated import generate
from measuring import chromium
from playwright.sync_api import Page, sync_playwright
from scipy.sparse import csr_array

import hushrec
from hushrec.crypto.identity import SecretKeys
from hushrec.data.alignment import as_histories, over
from hushrec.data.catalog import Catalog, Item
from hushrec.models.card import Card, Guarantee
from hushrec.models.file import Contents
from hushrec.models.model import Model
from hushrec.privacy.budget import Budget
from hushrec.protocols.shares.fit import fit_releases
from hushrec.protocols.shares.release import Release
from hushrec.service.app import WEB
from hushrec.site import bundle
from hushrec.site.payload import Payload

PEOPLE, TITLES, WORKING_SET, TESTED, N = 200_000, 200_000, 4000, 500, 20
Case = tuple[dict[str, float], set[str]]  # a history, and the held-out items

_LOAD = """async text => {
  const names = ["crypto", "upload", "bundle", "shelf", "ranking"];
  window.m = Object.assign({}, ...await Promise.all(names.map(name => import(`/${name}.js`))));
  window.bundle = new m.Bundle(m.fromBase64(text));
}"""
_LIST = """([history, replies, n]) => {
  const met = replies.flatMap(reply => JSON.parse(reply).item ?? []);
  const start = performance.now();
  const shelf = new m.Shelf(bundle, met);
  const shelved = performance.now();
  const list = m.rank(shelf, Object.entries(history), { n }, true);
  return [list.map(entry => entry.item), performance.now() - shelved, shelved - start];
}"""
_UPLOAD = """async ([nodes, width]) => {
  const items = Array.from({ length: width }, (_, k) => `${k}`);
  const notice = { items, sizes: [width], digest: new Uint8Array(32) };
  const interest = new Map(items.slice(0, 100).map(item => [item, 1]));
  const pins = { site: { name: "site" }, nodes }, hex = "0".repeat(32), start = performance.now();
  (await m.sealedUpload(pins, notice, `1.${hex}.${hex}`, interest)).parts.map(m.toBase64);
  return performance.now() - start;
}"""


def measure(data: Path | None, _scratch: Path) -> Iterator[tuple[str, str]]:
    yield "the client, each file gzipped", f"{_client_bytes() / 1000:.1f} kB"
    with sync_playwright() as playwright:
        browser = chromium(playwright)
        page = browser.new_page()
        page.route("**/*.js", lambda r: r.fulfill(path=WEB / r.request.url.rpartition("/")[2]))
        page.route("**/", lambda route: route.fulfill(content_type="text/html"))
        page.goto("http://localhost/")
        yield from _lists(page, f"{WORKING_SET:,} of {TITLES:,} titles", *_generated())
        nodes = msgspec.to_builtins([{"keys": SecretKeys.generate().public} for _ in range(3)])
        times = [page.evaluate(_UPLOAD, [nodes, WORKING_SET]) for _ in range(30)]
        yield f"sealing an upload of {WORKING_SET:,} items", _median(times)
        for catalog in sorted(data.glob("*/items.csv")) if data else ():
            name, trained = catalog.parent.name, _real(catalog)
            yield from _lists(page, name, *trained)
            with mock.patch.object(bundle, "USUAL_ITEMS", 0):  # as if the catalog were far larger
                yield from _lists(page, f"{name}, only the working set bundled", *trained)


def _client_bytes() -> int:
    names = ["hushrec.js"]
    for name in names:
        imported = re.findall(r'from "\./([\w.-]+)"', (WEB / name).read_text())
        names += set(imported) - set(names)
    return sum(len(Payload((WEB / name).read_bytes()).gzipped) for name in names)


def _lists(page: Page, name: str, model: Model, cases: list[Case]) -> Iterator[tuple[str, str]]:
    payload = Payload(bundle.encode(model, np.zeros(0, np.uint32)))
    yield f"{name}: bundle", f"{len(payload.gzipped) / 1e6:.2f} MB"
    page.evaluate(_LOAD, msgspec.to_builtins(payload.data))
    whole, bundled, ranking, shelving = [], [], [], []
    for history, held in cases:
        met = [bundle.neighbours(model, item).decode() for item in list(history)[:200]]
        items, *times = page.evaluate(_LIST, [history, met, N])
        whole.append(_ndcg([result.item for result in model.recommend(history, N)], held))
        bundled.append(_ndcg(items, held))
        ranking.append(times[0])
        shelving.append(times[1])
    yield f"{name}: nDCG@{N}, model and bundle", f"{np.mean(whole):.4f}, {np.mean(bundled):.4f}"
    yield f"{name}: a list", _median(ranking)
    yield f"{name}: indexing a changed history", _median(shelving)


def _median(times: list[float]) -> str:
    return f"median {statistics.median(times):.1f} ms"


def _ndcg(items: list[str], held: set[str]) -> float:
    gains = 1 / np.log2(np.arange(N) + 2)
    found = sum(gain for gain, item in zip(gains, items, strict=False) if item in held)
    return found / gains[: len(held)].sum()


def _generated() -> tuple[Model, list[Case]]:
    """The totals are summed in the clear, with the noise of one round at ε=8."""
    rng, interest = np.random.default_rng(0), generate(PEOPLE + TESTED, TITLES)
    train, counts = interest[:PEOPLE], interest[:PEOPLE].sum(axis=0)
    catalog = _catalog(rng, counts)
    working_set = np.sort(np.argsort(-counts)[:WORKING_SET])
    x = train[:, working_set]
    x = csr_array(x.multiply(np.maximum(x.sum(axis=1), 1)[:, None] ** -0.5))
    noise = 1.5**0.5 * Budget.for_people(8, PEOPLE).sigma()
    rows, columns = np.triu_indices(WORKING_SET)
    totals = (x.T @ x).toarray()[rows, columns]
    totals += rng.normal(0, np.where(rows == columns, noise, noise / 2**0.5))
    ids = [catalog.ids[k] for k in working_set]
    release = Release("pairs", 0, ids, [WORKING_SET], [PEOPLE], noise, totals)
    card = Card("shares", "ease", Guarantee(""))
    cases = []
    for person in range(PEOPLE, PEOPLE + TESTED):
        own = [catalog.ids[k] for k in rng.permutation(interest[[person]].indices)]
        if cut := len(own) // 5:
            cases.append((dict.fromkeys(own[cut:], 1.0), set(own[:cut])))
    return Model(Contents(card, catalog, fit_releases([release], catalog), {})), cases


def _catalog(rng: np.random.Generator, counts: np.ndarray) -> Catalog:
    """Titles of four random words, which say nothing about who likes what."""
    letters = rng.integers(ord("a"), ord("z") + 1, (100_000, 7), np.uint8)
    words = letters.view("S7").ravel().astype(str)
    titles = words[(len(words) * rng.random((TITLES, 4)) ** 2).astype(int)].tolist()
    return Catalog(
        Item(
            f"{k:06}", " ".join(title), link=f"https://example.org/{k:06}", popularity=float(count)
        )
        for k, (title, count) in enumerate(zip(titles, counts, strict=True))
    )


def _real(path: Path) -> tuple[Model, list[Case]]:
    catalog = hushrec.read_catalog(path)
    events = [hushrec.read_events(path.with_name(f"{part}.csv.gz")) for part in ("train", "test")]
    train, test = (_by_user(part, catalog) for part in events)
    cases = [(train.get(user, {}), set(held)) for user, held in test.items() if held]
    return hushrec.train(events[0], catalog=catalog), cases[:TESTED]


def _by_user(events: object, catalog: Catalog) -> dict[str, dict[str, float]]:
    histories = as_histories(events, catalog)
    rows = over(histories, catalog.ids).tolil()
    return {
        user: {catalog.ids[k]: float(weight) for k, weight in zip(items, weights, strict=True)}
        for user, items, weights in zip(histories.users, rows.rows, rows.data, strict=True)
    }
