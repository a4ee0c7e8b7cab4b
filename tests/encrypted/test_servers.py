"""Both servers in their own processes, on either database. The tests build on each other."""

import json
import sys
from contextlib import closing
from pathlib import Path

import msgspec
import numpy as np
import pytest
from encrypted import plain
from msgspec.structs import replace
from networks import Net, eventually, everything_kept, stored_bytes
from scipy import stats
from service.conftest import new_database  # noqa: F401

import hushrec
from hushrec.client.transport import Transport
from hushrec.crypto.identity import SecretKeys
from hushrec.errors import DeniedError, RefusedError, VerificationError
from hushrec.modes.encrypted import forms, records
from hushrec.modes.encrypted.uploading import Uploader
from hushrec.protocols.calls import Link
from hushrec.protocols.encrypted import messages, profile
from hushrec.protocols.encrypted.envelopes import seal_profile
from hushrec.protocols.encrypted.joint import NARROW
from hushrec.protocols.encrypted.request import WIDE, Noise
from hushrec.service.trial import free_ports
from hushrec.site.tickets import read_ticket

ITEMS = [f"item-{k:02}" for k in range(40)]
CROWD = {f"reader-{k}": ITEMS[k % 2 * 20 + k % 3 :][:8] for k in range(80)}
OWN = ITEMS[:5]


class Pairing(Net):
    command = sys.executable, str(Path(__file__).with_name("watched_server.py"))

    def __init__(self, folder, new_database):  # noqa: F811
        super().__init__(folder, new_database, nodes=(), mode="encrypted")
        self.add("partner", "node", free_ports(1)[0], database=new_database(), mode="encrypted")
        self.pair(similarity=0.4, round_seconds=10**9)
        self.pinned = self.homes["shop"].pair

    def member(self, name, history=OWN):
        device = hushrec.EncryptedClient(
            self.url(), self.pins, self.folder.with_name("devices") / name
        )
        device.add(*history)
        device.upload(*self.tickets(name))
        return device

    def standing(self, name):
        return self.call(
            "POST", "/v1/answer", {"ticket": self.tickets(name)[0]}, reply=forms.Standing
        )

    def account(self, name):
        return read_ticket(*self.tickets(name))[1]

    def halves(self, server):
        with closing(self.homes[server].open_database()) as database, database.reading() as tx:
            return {row.account: row.half for row in tx.execute(records.profiles.select())}

    def view(self, server):
        data, notes = memoryview((self.folder / f"{server}.view").read_bytes()), []
        while data:
            size = int.from_bytes(data[:8])
            notes.append(msgspec.msgpack.decode(data[8 : 8 + size]))
            data = data[8 + size :]
        return notes

    def answers_made(self, name):
        """Every different half that the privacy provider ever let go for this account."""
        released = (value for kind, value in self.view("partner") if kind == "released")
        own = (halves[key] for halves in released if (key := self.account(name)) in halves)
        return {half for answer in own for half in answer["halves"]}


@pytest.fixture(scope="module")
def net(tmp_path_factory, new_database):  # noqa: F811
    with Pairing(tmp_path_factory.mktemp("pair") / "net", new_database) as net:
        net.start()
        net.import_items(ITEMS)
        eventually(lambda: net.call("GET", "/v1/columns"))
        yield net


@pytest.fixture(scope="module")
def ada(net, run):
    """She uploads first, and is offline while the others arrive."""
    device, export = net.member("ada-lovell"), net.folder.with_name("export.csv")
    assert not device.fetch()
    rows = [f"{user},{item}" for user, items in CROWD.items() for item in items]
    export.write_text("\n".join(["user,item", "ada-lovell,item-39", *rows]))
    done = run("contribute", export, "--site", net.homes["shop"].folder, "--json")
    assert json.loads(done.stdout) == {"counted": 80, "already": 1, "refused": {}}
    eventually(lambda: net.standing("ada-lovell").answer)
    return device


def truth():
    rows = ([item in own for item in ITEMS] for own in (OWN, *CROWD.values()))
    return np.array([profile.profile_of(np.array(row, float)) for row in rows])


def opened(net, name):
    keys = json.loads((net.folder.with_name("devices") / name / "member.json").read_text())["keys"]
    own = msgspec.convert(keys, SecretKeys)
    return net.standing(name).answer.opened(net.pinned, net.account(name), own)


def test_a_returning_member_finds_an_answer_that_only_she_opens(net, ada):
    with hushrec.EncryptedClient(
        net.url(), net.pins, net.folder.with_name("devices") / "ada-lovell"
    ) as back:
        assert back.fetch()
        with pytest.raises(hushrec.InputError, match="a list of ids"):
            back.predict("item-07")
        assert {(r.item, r.source) for r in back.recommend(3)} <= {
            (i, "people") for i in ITEMS[5:10]
        }
    error = opened(net, "ada-lovell") - plain.answer(net.pinned.terms, truth(), 0)
    assert 0.5 < error[:-1].std() / Noise.under(net.pinned.terms).in_answer[0] < 1.6
    answer, account = net.standing("ada-lovell").answer, net.account("ada-lovell")
    for keys in SecretKeys.generate(), *(home.keys for home in net.homes.values()):
        with pytest.raises(VerificationError):
            answer.opened(net.pinned, account, keys)
    assert not net.member("ada-lovell-2").fetch(*net.tickets("ada-lovell"))


def test_no_server_receives_or_stores_a_profile_a_similarity_or_an_answer(net, ada):
    everyone, account = truth(), net.account("ada-lovell")
    near = plain.similarities(everyone, 0)
    secrets = everyone[0, 0, :12], opened(net, "ada-lovell")[:6], np.full(2, near.max())
    patterns = [s.astype(kind).tobytes() for s in secrets for kind in ("<i4", "<i8", "<f4", "<f8")]
    kept = everything_kept(net)  # which includes each server's recorded view
    assert account in kept
    assert not [text for text in (*patterns, b"ada-lovell", b"reader-1") if text in kept]
    for server in net.homes:
        for modulus in NARROW, WIDE:
            numbers = np.concatenate([v for kind, v in net.view(server) if kind == modulus])
            assert stats.kstest(numbers[numbers > 0] / modulus, "uniform").pvalue > 1e-9
    masked = np.array([profile.masked_share(half, 1) for half in net.halves("shop").values()])
    assert stats.kstest(masked.ravel() / 2**55, "uniform").pvalue > 1e-9
    assert {len(seed) for seed in net.halves("partner").values()} == {16}
    together = profile.masked_share(net.halves("shop")[account], 1) + profile.seeded_share(
        net.halves("partner")[account], everyone[0].shape
    )
    assert (together == everyone[0]).all()  # so the halves above are the real ones


def test_a_bad_upload_is_refused_and_spoils_nobody(net, ada):
    uploader, key = Uploader.fetch(net.owner()[0], net.pinned), SecretKeys.generate().public.sealing
    names = ["loud", "lost", "mismatched", "short", "far", "keyless", "forged"]
    good = [uploader.sealed(t, key, np.ones(40), np.ones(40)) for t in net.tickets(*names)]

    def resealed(place, entries, **label):
        label = replace(good[place].label, **label)
        halves = seal_profile(net.pinned, net.account(names[place]), label, entries)
        return replace(good[place], label=label, halves=tuple(halves))

    own = truth()[0]
    refusals = uploader.send(
        [
            resealed(0, 100 * own),
            replace(good[1], halves=(good[1].halves[0], bytes(64))),
            replace(good[2], halves=(resealed(2, own).halves[0], good[2].halves[1])),
            resealed(3, own[:, 1:]),
            resealed(4, own + 2**60),
            resealed(5, own, key=bytes(32)),
            replace(good[6], ticket=good[6].ticket[:-32] + "0" * 32),
        ]
    )
    causes = [refusal.split(":")[0] for refusal in refusals]
    assert causes == ["", "", "", "malformed", "malformed", "malformed", "forged"]
    eventually(lambda: {net.standing(name).profile for name in names[:3]} == {"refused"})
    eventually(net.member("after-the-cheats").fetch)
    assert abs(opened(net, "after-the-cheats")).max() < 44 * 50 + 1000
    assert not {net.account(name) for name in names} & net.halves("shop").keys()


@pytest.mark.parametrize(
    ("server", "moments"),  # on SQLite, and on PostgreSQL
    [
        ("partner", ("Release", "Step")),
        ("shop", ("Step", "Check")),
        ("shop", ("Finish", "Release")),
    ],
)
def test_a_kill_loses_no_profile_and_gives_no_second_answer(net, ada, server, moments):
    moment = moments[bool(net.homes[server].settings.database)]
    name, before = f"{server} {moment}", net.halves("shop")
    (net.folder / f"{server}.crash").write_text(moment)
    device = net.member(name)
    assert net.processes[server].wait(60) == -9
    net.start(server)
    eventually(device.fetch)
    assert net.answers_made(name) == {net.standing(name).answer.halves[1]}
    assert opened(net, name)[5:8].min() > 900
    assert net.halves("shop").items() > before.items()
    assert net.halves("shop").keys() == net.halves("partner").keys()


def test_replacing_or_leaving_erases_the_halves_and_buys_no_second_answer(net, ada):
    account, first = net.account("ada-lovell"), net.standing("ada-lovell").answer
    old = {server: net.halves(server)[account] for server in net.homes}
    ada.add(ITEMS[30])
    ada.upload(*net.tickets("ada-lovell"))
    eventually(lambda: net.halves("shop")[account] != old["shop"])
    assert net.standing("ada-lovell").answer == first
    ada.withdraw()
    assert (net.standing("ada-lovell").profile, net.standing("ada-lovell").answer) == ("none", None)
    eventually(lambda: account not in net.halves("partner"))
    uploader = Uploader.fetch(net.owner()[0], net.pinned)
    exported = uploader.sealed(*net.tickets("ada-lovell"), None, np.ones(40), np.ones(40))
    assert uploader.send([exported]) == [forms.ALREADY]
    for server, half in old.items():
        eventually(lambda s=server, h=half: h[:16] not in stored_bytes(net, s, "live_profiles"))
    ada.upload(*net.tickets("ada-lovell"))
    eventually(net.member("after-ada").fetch)
    assert not ada.fetch()
    assert len(net.answers_made("ada-lovell")) == 1


def test_the_privacy_provider_answers_only_the_provider_and_only_in_this_round(net, ada):
    shop, partner = net.homes["shop"], net.pinned.privacy_provider
    body = records.encode(messages.Begin(b"job", 0, 1, [1], [], [0]))
    with closing(Transport(partner.url, partner.certificate)) as transport:

        def send(keys):
            headers = Link(net.pinned.id, keys, partner).headers("shop", body) if keys else {}
            transport.send("POST", "/v1/step", content=body, headers=headers)

        with pytest.raises(DeniedError):
            send(None)
        with pytest.raises(VerificationError):
            send(SecretKeys.generate())
        with pytest.raises(RefusedError, match="different rounds"):
            send(shop.keys)
    entries = net.call("GET", "/v1/ledger/entries?start=0&count=100", site="partner")
    assert '\\"what\\":\\"answers\\"' in json.dumps(entries)
