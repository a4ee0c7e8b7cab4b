"""Who counts in a round, a page at a time, so that no memory or message grows with the people."""

import hashlib
from collections.abc import Iterator

from hushrec.crypto.streams import digest
from hushrec.crypto.sums import MODULUS
from hushrec.errors import RefusedError
from hushrec.protocols.shares.messages import Roster, Round
from hushrec.protocols.shares.records import Records

PAGE = 50_000  # tickets


def page_of(records: Records, number: int, after: bytes) -> Roster:
    entries = records.roster(after, PAGE)
    return Roster(number, after, max(entries) if len(entries) == PAGE else None, entries)


def pages_of(records: Records) -> Iterator[dict[bytes, bytes]]:
    after = b""
    while entries := records.roster(after, PAGE):
        yield entries
        after = max(entries)


def overlap(*pages: Roster) -> Roster:
    """What all of these hold, as far as the shortest goes."""
    first = pages[0]
    if any(page.after != first.after for page in pages):
        raise RefusedError("the peers are at different pages: give the command again")
    through = min((page.through for page in pages if page.through is not None), default=None)
    common = set(first.entries.items()).intersection(*(page.entries.items() for page in pages[1:]))
    return Roster(first.round, first.after, through, dict(common))


def digest_of(records: Records, line: Round) -> bytes:
    """`digest` of the notice and of each ticket and upload id.

    It binds any but the first modulus too: answers under two moduli must never share a mask.
    """
    terms = line.notice if line.modulus == MODULUS else digest(line.notice, b"%d" % line.modulus)
    running = hashlib.sha256(len(terms).to_bytes(8) + terms)
    for page in pages_of(records):
        running.update(b"".join([len(f).to_bytes(8) + f for entry in page.items() for f in entry]))
    return running.digest()
