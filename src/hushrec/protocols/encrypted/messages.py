"""The provider's calls to the privacy provider, and the replies. All go as MessagePack."""

import msgspec

from hushrec.protocols.encrypted.envelopes import Answer, Label

PRIVACY_PROVIDER = 0  # its number, as the provider's only node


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
    """The reply has the answers that these askers got in this round. If none, the job has begun."""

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
    """The reply has the whole answers, which the privacy provider has stored by then."""

    job: bytes
    halves: list[bytes]  # the provider's, sealed to each asker


Answers = dict[bytes, Answer]  # by account
AnyCall = Check | Keep | Begin | Step | Finish
