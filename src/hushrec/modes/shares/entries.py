"""What sites and nodes write in their ledgers about rounds."""

from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.release import Release
from hushrec.protocols.shares.sealing import release_digest


def notice_entry(notice: Notice) -> dict[str, object]:
    terms = {"round": notice.number, "kind": notice.kind, "fraction": notice.fraction}
    return {"what": "notice", **terms, "items": len(notice.items), "digest": notice.digest.hex()}


def release_entry(notice: Notice, release: Release) -> dict[str, object]:
    terms = {"round": notice.number, "people": sum(release.people)}
    return {"what": "release", **terms, "digest": release_digest(release).hex()}
