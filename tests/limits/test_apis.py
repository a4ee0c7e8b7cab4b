"""Schemathesis against every party's API, and damaged calls between parties: no 500, no hang."""

import json
import time
from contextlib import closing
from functools import partial
from random import Random

import msgspec
import numpy as np
import pytest
import schemathesis
from hypothesis import strategies as st
from limits.fuzzing import SCALE, damaged, damaged_message, fuzz, randoms
from limits.model_files import damaged_model, trained
from msgspec.structs import replace
from networks import ITEMS, Net, eventually
from platforms import Platform
from schemathesis import GenerationMode

from hushrec.client.transport import Transport
from hushrec.errors import DeniedError, UnavailableError
from hushrec.models import file
from hushrec.modes.tokens.forms import Import
from hushrec.protocols.calls import Link
from hushrec.protocols.encrypted import messages as calls
from hushrec.protocols.encrypted.envelopes import Label, seal_profile
from hushrec.protocols.shares import messages as say
from hushrec.protocols.shares import sealing
from hushrec.service.trial import free_ports
from hushrec.site.tickets import read_ticket

PATIENCE = 60  # seconds, after which a request has hung
TRIED = set()  # the quick run tries a route that several modes have only once
DATABASES = ["sqlite", "postgresql"] if SCALE > 1 else ["sqlite"]
pytestmark = pytest.mark.parametrize("new_database", DATABASES, indirect=True, scope="module")


@pytest.fixture(scope="module")
def shares(tmp_path_factory, new_database):
    with Net(tmp_path_factory.mktemp("shares"), new_database) as net:
        net.start_here()
        net.import_items()
        net.open()
        yield net


@pytest.fixture(scope="module")
def encrypted(tmp_path_factory, new_database):
    with Net(tmp_path_factory.mktemp("encrypted"), new_database, nodes=(), mode="encrypted") as net:
        net.add("partner", "node", *free_ports(1), database=new_database(), mode="encrypted")
        net.pair()
        net.start_here()
        net.import_items()
        eventually(lambda: net.call("GET", "/v1/columns"))
        yield net


def with_real(random, value, real):
    """Made-up ids and tickets are refused at the door, so most give way to real ones."""
    if isinstance(value, list):
        return [with_real(random, each, real) for each in value]
    if not isinstance(value, dict):
        return value
    swapped = {key: with_real(random, each, real) for key, each in value.items()}
    for key in sorted(swapped.keys() & real.keys()):
        if random.random() < 0.8 and not (
            isinstance(value[key], list)
            and key == "items"
            and any(isinstance(each, dict) for each in value[key])
        ):
            swapped[key] = random.choice(real[key])
    return swapped


def only_to(url, value):
    """A site calls the parties that it is given, so every address becomes its own."""
    if isinstance(value, dict):
        return {k: url if k == "url" else only_to(url, each) for k, each in value.items()}
    return [only_to(url, each) for each in value] if isinstance(value, list) else value


def run_schemathesis(net, name, real, token=lambda: ""):
    """With the owner's key, or on a member's routes with `token()`. Returns how many requests."""
    line, home = net.owner(name)[0], net.homes[name]
    schema = schemathesis.openapi.from_dict(line.call("GET", "/openapi.json"))
    trusted = str(home.folder / "tls.crt") if home.party.certificate else True
    real = {"item": ITEMS, "items": [ITEMS[:2]], "history": [ITEMS[:2]], "number": [1]} | real

    def attempt(drawn):
        case, random = drawn
        for part in "path_parameters", "query", "body":
            setattr(case, part, with_real(random, getattr(case, part), real))
        if isinstance(case.body, dict) and random.random() < 0.3:
            case.body = json.loads(msgspec.json.encode(damaged(random, case.body)))
        case.body = only_to(home.party.url, case.body)
        key = token() if case.path.startswith("/v1/me") else home.owner_key
        reply = case.call(
            home.party.url,
            headers={"Authorization": f"Bearer {key}"},
            verify=trusted,
            allow_redirects=False,
            timeout=PATIENCE,
        )
        assert reply.status_code < 500, (case.operation.label, case.query, case.body, reply.text)
        assert reply.status_code < 400 or reply.json()["error"]

    requests = 0
    for operation in (result.ok() for result in schema.get_all_operations()):
        if SCALE == 1 and operation.label in TRIED:
            continue
        TRIED.add(operation.label)
        modes = list(GenerationMode) if SCALE > 1 else [GenerationMode.POSITIVE]
        cases = st.one_of([operation.as_strategy(generation_mode=mode) for mode in modes])
        takes_input = len(operation.body) or len(operation.query) or len(operation.path_parameters)
        strategy = st.tuples(cases, randoms if takes_input else st.just(Random(0)))
        requests += fuzz(3, strategy, attempt)
    assert line.call("GET", "/health")["status"] == "ok"
    return requests


def post(line, path, body, headers=None):
    try:
        line.send("POST", path, content=body, headers=headers)
    except UnavailableError as error:  # as a 500, a hang or a crash would be
        pytest.fail(f"{error}: {body[:500]}")


def fuzz_steps(net, name, network, messages):
    """Tagged as the site tags them, so that they reach the parser and the protocol."""
    site, party = net.homes["shop"], net.homes[name].party

    def attempt(random):
        body = damaged_message(random, random.choice(messages))
        headers = Link(network, site.keys, party).headers(site.party.name, body)
        post(line, "/v1/step", body, headers)

    with closing(Transport(party.url, party.certificate, timeout=PATIENCE)) as line:
        return fuzz(60, randoms, attempt)


def test_a_site_in_the_shares_mode(shares, record_property):
    upload = json.loads(msgspec.json.encode(shares.sealed({"a": 1}).uploads[0]))
    real = {key: [value] for key, value in upload.items()} | {"tickets": [shares.tickets("b")]}
    record_property("requests", run_schemathesis(shares, "shop", real))


def test_published_models(tmp_path, new_database, record_property):
    good = file.encode(trained("shares", "ease").contents)
    with Net(tmp_path, new_database, nodes=()) as net:
        net.start_here()
        publish = partial(post, net.owner()[0], "/v1/publish")
        publish(good)
        inputs = fuzz(15, randoms, lambda random: publish(damaged_model(random, good)))
        publish(good)
        record_property("inputs", inputs)


def test_a_node(shares, record_property):
    record_property("requests", run_schemathesis(shares, "node-a", {}))


def test_a_nodes_messages(tmp_path, new_database, record_property):
    with Net(tmp_path, new_database) as net:
        net.start_here()
        net.import_items()
        net.open()
        notice, upload = net.round().notice, net.sealed({"a": 1}).uploads[0]
        ticket = read_ticket(upload.ticket)[1]
        commands = [
            say.Open(2, replace(notice, number=2, fraction=0.001)),
            say.Submit(1, [say.Part(ticket, upload.upload, upload.parts[0], b"")]),
            say.Withdraw(1, [bytes(16)]),
            say.Ask(1, [ticket]),
            say.Sync(0),
            say.Repair(0),
        ]
        letters = [[say.Letter(say.SITE, 0, command)] for command in commands]
        letters.append([say.Letter(k, 0, sealing.Sealed(1, bytes(99))) for k in (1, 2)])
        opening, *others = map(sealing.encode_letters, letters)
        send = partial(fuzz_steps, net, "node-a", net.homes["shop"].network.id)
        record_property("inputs", send(others) + send([opening]))  # which may end the round


def test_a_site_in_the_encrypted_mode(encrypted, record_property):
    tickets = encrypted.tickets("a")
    real = {"ticket": tickets, "tickets": [tickets]}
    record_property("requests", run_schemathesis(encrypted, "shop", real))


def test_a_privacy_provider(encrypted, record_property):
    record_property("requests", run_schemathesis(encrypted, "partner", {}))


def test_a_privacy_providers_messages(encrypted, record_property):
    pair, label, account = encrypted.homes["shop"].pair, Label(None, 1, 6, 1), bytes(16)
    sealed = seal_profile(pair, account, label, np.zeros(label.shape, np.int64))[1]
    profiles = [bytes([k]) * 32 for k in range(20)]
    messages = [
        calls.Check([calls.Relayed(account, label, sealed, bytes(8 * label.shape[1]))]),
        calls.Keep(profiles),
        calls.Begin(b"job", pair.terms.round_at(time.time()), 1, [1] * 6, profiles, [0]),
        calls.Step(b"job", [b"1"]),
        calls.Finish(b"job"),
        calls.Release([account]),
    ]
    bodies = list(map(msgspec.msgpack.encode, messages))
    record_property("inputs", fuzz_steps(encrypted, "partner", pair.id, bodies))


def test_a_site_in_the_tokens_mode(tmp_path, new_database, record_property):
    settings = {"mode": "tokens", "ranking": "vendor", "user_collections": "vendor"}
    with Net(tmp_path, new_database, nodes=(), **settings) as net:
        net.start_here()
        net.import_items()
        real = {"ticket": net.call("POST", "/v1/tokens/tickets", {"users": ["a", "b"]})["tickets"]}
        record_property("requests", run_schemathesis(net, "shop", real))


def test_a_vendors_imports(tmp_path, new_database, record_property):
    lengths, items = np.full(30, 2, "<i4"), np.arange(60, dtype="<i4") % len(ITEMS)
    good = msgspec.msgpack.encode(Import(ITEMS, lengths.data, items.data, True, again=True))
    with Net(tmp_path, new_database, nodes=(), mode="tokens") as net:
        net.start_here()
        send = partial(post, net.owner()[0], "/v1/tokens/imports")
        send(good)
        inputs = fuzz(20, randoms, lambda random: send(damaged_message(random, good)))
        record_property("inputs", inputs)


@pytest.mark.parametrize("mode", ["consent", "cohorts"])
def test_a_site_with_members(mode, tmp_path, new_database, record_property):
    with Platform(tmp_path, new_database, mode=mode) as site:
        site.start_here()
        site.register("acme", [{"id": id_, "link": f"https://acme.example/{id_}"} for id_ in ITEMS])
        members = 1 if SCALE == 1 else 25
        tokens = site.crowd("acme", {f"c{k}": ITEMS[k % 3 :] for k in range(members)})
        served = site.call("POST", "/v1/lists", {"company": "acme"})
        real = {
            "company": ["acme"],
            "customer": ["other"],
            "item": [*ITEMS, "acme/item-1"],
            "link": ["https://acme.example/x"],
            "site": ["https://acme.example"],
            "kind": ["purchase", "rating", "return"],
            "ticket": [site.invite("acme", "other", ITEMS)],
            "receipt": [served["receipt"]],
            "position": [json.loads(served["receipt"]["body"])["position"]],
        }

        def token():
            """Of a member, who joins again after being erased."""
            with closing(Transport(site.url(), key=tokens["c0"])) as member:
                try:
                    member.call("GET", "/v1/me/consents")
                except DeniedError:
                    tokens.update(site.crowd("acme", {"c0": ITEMS}))
            return tokens["c0"]

        record_property("requests", run_schemathesis(site, "shop", real, token))
