import msgspec
import pytest
from msgspec.structs import replace
from rounds import BUDGET, Trio, notice_of, tickets_for, vectors_of

from hushrec.crypto.identity import SecretKeys
from hushrec.errors import InputError, VerificationError
from hushrec.protocols.network import Network, Party, checked_url
from hushrec.protocols.shares import messages as say
from hushrec.protocols.shares import sealing
from hushrec.protocols.shares.upload import split

KEYS = [SecretKeys.generate() for _ in range(4)]
PARTIES = [
    Party(f"p{k}", "node" if k < 3 else "site", f"https://p{k}.example", keys.public)
    for k, keys in enumerate(KEYS)
]
NETWORK = Network.of(PARTIES, BUDGET, 1000)
ROOMS = [sealing.Mailroom(keys, NETWORK) for keys in KEYS[:3]]


def test_a_part_opens_only_at_its_node_for_its_round_site_and_ticket():
    notice, tickets = notice_of(4), tickets_for(1)
    (upload,) = split(tickets, vectors_of(notice, tickets, [[1, 0, 1, 0]]))
    boxes = sealing.seal_upload(NETWORK, "shop", notice, upload)
    assert list(map(len, boxes)) == sealing.sealed_sizes(notice)
    assert upload[0].first not in boxes[0]
    sent = replace(upload[0], first=boxes[0], second=b"")
    assert ROOMS[0].unseal_part("shop", notice, sent) == upload[0]
    for room, site, round_, part in (
        (ROOMS[1], "shop", notice, sent),
        (ROOMS[0], "other", notice, sent),
        (ROOMS[0], "shop", notice_of(4, number=2), sent),
        (ROOMS[0], "shop", notice, replace(sent, ticket=bytes(16))),
        (ROOMS[0], "shop", notice, replace(sent, upload=bytes(16))),
    ):
        assert room.unseal_part(site, round_, part).first == b""


def test_the_site_can_neither_read_nor_forge_nor_redirect_a_letter():
    letter = say.Letter(0, 1, say.Pieces(0, b"", [], {b"ticket": b"a secret piece"}, None))
    sealed = ROOMS[0].seal(letter)
    assert b"a secret piece" not in sealing.encode_letters([sealed])
    assert ROOMS[1].unseal(*sealing.decode_letters(sealing.encode_letters([sealed]))) == letter
    changed = replace(sealed.body, box=sealed.body.box[::-1])
    for room, forged in (
        (ROOMS[1], letter),
        (ROOMS[1], replace(sealed, body=changed)),
        (ROOMS[1], replace(sealed, sender=2)),
        (ROOMS[1], replace(ROOMS[2].seal(replace(letter, sender=2)), sender=0)),
        (ROOMS[0], sealed),
        (ROOMS[0], replace(sealed, sender=1, to=0)),
        (ROOMS[2], replace(sealed, to=2)),
    ):
        with pytest.raises(VerificationError):
            room.unseal(forged)


def test_each_pair_of_nodes_has_a_key_that_the_third_lacks():
    keys = [room.node_keys() for room in ROOMS]
    assert all(keys[a].shared[b] == keys[b].shared[a] for a in range(3) for b in keys[a].shared)
    assert len({secret for k in keys for secret in (k.own, *k.shared.values())}) == 6


def test_a_notice_or_release_needs_all_three_signatures_over_every_byte():
    notice = notice_of(3)
    release = Trio(notice).close(1)[0].release
    on_notice = [keys.sign(sealing.notice_statement(NETWORK, notice)) for keys in KEYS]
    on_release = [keys.sign(sealing.release_statement(NETWORK, notice, release)) for keys in KEYS]
    signed = sealing.SignedRelease(notice, release, on_release[:3])
    sealing.decode(sealing.encode(signed), sealing.SignedRelease).verified(NETWORK)
    sent = msgspec.json.encode(sealing.SignedNotice(notice, on_notice[:3]))
    assert msgspec.json.decode(sent, type=sealing.SignedNotice).verified(NETWORK) == notice
    release.totals[0] += 1
    for forged in (
        signed,
        sealing.SignedNotice(notice, on_notice[:2]),
        sealing.SignedNotice(notice, [*on_notice[:2], on_notice[3]]),
        sealing.SignedNotice(replace(notice, fraction=0.5), on_notice[:3]),
    ):
        with pytest.raises(VerificationError):
            forged.verified(NETWORK)


@pytest.mark.parametrize(
    "parties",
    [PARTIES[:3], PARTIES[1:], [*PARTIES[1:], replace(PARTIES[0], keys=PARTIES[1].keys)]],
    ids=["no site", "two nodes", "one key twice"],
)
def test_a_network_needs_three_different_nodes_and_a_site(parties):
    with pytest.raises(InputError):
        Network.of(parties, BUDGET, 1000)


@pytest.mark.parametrize(
    "url",
    [
        "http://a.example",
        "http://127.0.0.1.a.example",
        "http://localhost@a.example",
        "ftp://a",
        "a",
    ],
)
def test_plain_http_to_another_machine_is_refused(url):
    with pytest.raises(InputError):
        checked_url(url)
