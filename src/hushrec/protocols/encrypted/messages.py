"""The provider's calls to the privacy provider, and the replies. All go as MessagePack."""

import msgspec

from hushrec.protocols.encrypted.envelopes import Answer, Label


class Call(msgspec.Struct, frozen=True, tag_field="encrypted 1", forbid_unknown_fields=True):
    pass


class Relayed(msgspec.Struct, frozen=True):
    account: bytes
    label: Label
    sealed: bytes
    opening: bytes  # the provider's share of e


class Verdict(msgspec.Struct, frozen=True):
    opening: bytes
    value: bytes


class Check(Call, frozen=True):
    """Keep these seeds, and help to check them. The reply has a Verdict, or None, for each."""

    uploads: list[Relayed]


class Keep(Call, frozen=True):
    """Delete all but these profiles. The reply names those of them that are not held."""

    profiles: list[bytes]  # each an account, and then the id of its upload


class Begin(Call, frozen=True):
    """The reply names the askers who were answered in this round. If none, the job has begun."""

    job: bytes
    round: int
    edition: int
    since: list[int]
    profiles: list[bytes]
    askers: list[int]


class Step(Call, frozen=True):
    """The reply is the privacy provider's message of the same step."""

    job: bytes
    message: list[bytes]


class Finish(Call, frozen=True):
    """The privacy provider stores its half of each answer, and does not yet let it go."""

    job: bytes


class Release(Call, frozen=True):
    """The reply has those halves. Their accounts then get no other answer in that round."""

    accounts: list[bytes]


Answers = dict[bytes, Answer]  # by account
AnyCall = Check | Keep | Begin | Step | Finish | Release
