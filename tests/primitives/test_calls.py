"""Only a pinned site can call a node, and only with the body that it sent."""

import pytest

from hushrec.crypto.identity import SecretKeys
from hushrec.errors import DeniedError, VerificationError
from hushrec.protocols.calls import CALL_HEADER, Link, verify_caller
from hushrec.protocols.network import Party

KEYS = {name: SecretKeys.generate() for name in ("shop", "other", "node", "peer")}
BODY = b"close round 1"


def link(own, peer, network=b"network"):
    return Link(network, KEYS[own], Party(peer, "site", "https://a.example", KEYS[peer].public))


def called(header):
    links = {site: link("node", site) for site in ("shop", "other")}
    return verify_caller(links, header, len(BODY))


def header_of(line, site="shop", body=BODY):
    return line.headers(site, body)[CALL_HEADER]


def test_a_header_is_good_for_its_own_body_alone():
    site, verify_body = called(header_of(link("shop", "node")))
    assert (site, verify_body(BODY)) == ("shop", BODY)
    with pytest.raises(DeniedError, match="not the one that the site sent"):
        verify_body(b"close round 2")


def test_anyone_else_is_refused_before_the_body():
    own, second = (header_of(link("shop", "node")).split() for _ in range(2))
    for forged in (
        header_of(link("other", "node")),
        header_of(link("peer", "node")),
        header_of(link("shop", "peer")),
        header_of(link("shop", "node", b"another network")),
        header_of(link("shop", "node"), body=BODY + b"0"),
        " ".join([*own[:2], second[2]]),
    ):
        with pytest.raises(VerificationError, match="pinned keys"):
            called(forged)
    with pytest.raises(DeniedError, match="not in the node's network"):
        called(header_of(link("peer", "node"), "peer"))
    with pytest.raises(DeniedError, match="one release"):
        called("")
