"""The bodies of the provider's requests and replies. In JSON, bytes are base64."""

from typing import Annotated, Literal

from hushrec.protocols.encrypted.envelopes import Answer, Label
from hushrec.protocols.pair import Terms
from hushrec.site.forms import FEW, Form

LARGEST_UPLOADS = 32 << 20  # bytes in one call
ALREADY = "this member has uploaded from their own device, or has withdrawn"
State = Literal["none", "unchecked", "refused", "held"]


class Upload(Form):
    ticket: str
    label: Label
    halves: tuple[bytes, bytes]  # sealed to the provider, and to the privacy provider


class Uploads(Form):
    uploads: Annotated[list[Upload], FEW]


class Outcomes(Form):
    refusals: list[str]  # "" for an upload that is stored


class Asking(Form):
    ticket: str


class Standing(Form):
    """After a refusal, an earlier profile still stands."""

    profile: State
    answer: Answer | None
    noise: list[float]  # its SD in each block of the answer, from both servers together


class Overview(Form):
    mode: Literal["encrypted"]
    problem: str  # what is holding the background work up
    terms: Terms
    columns: int
    members: int
    unchecked: int
    answers: int  # that were made in this round
