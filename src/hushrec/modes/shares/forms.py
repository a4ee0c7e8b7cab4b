"""The bodies of a site's requests and replies about rounds. In JSON, bytes are base64."""

from typing import Annotated, Literal

from msgspec import Meta

from hushrec.protocols.shares.release import Kind
from hushrec.site.forms import FEW, Form

LARGEST_UPLOADS = 32 << 20  # bytes in one call
State = Literal["opening", "open", "closing", "released", "abandoned"]


class SealedUpload(Form):
    ticket: str
    upload: Annotated[bytes, Meta(min_length=16, max_length=16)]
    parts: Annotated[list[bytes], Meta(min_length=3, max_length=3)]


class Uploads(Form):
    uploads: Annotated[list[SealedUpload], FEW]


class Outcomes(Form):
    refusals: list[str]  # for each upload; "" where all three nodes hold it durably


class Used(Form):
    used: list[bool]


class Opening(Form):
    """Both apply to a new cycle only."""

    fraction: float | None = None
    people: Annotated[int, Meta(ge=1, le=10**9)] | None = None


class Closing(Form):
    abandon: bool = False
    round: int | None = None  # refuse if another round has taken this one's place


class RoundSummary(Form):
    number: int
    kind: Kind
    state: State
    fraction: float
    items: int
    opened: int
    closes: int
    people: int | None = None  # once released; in a status, also so far


class Status(Form):
    epsilon: float  # the budget for a year
    used: float  # the fraction of it that the last 365 days took
    lifetime_epsilon: float
    rounds: list[RoundSummary]
    problem: str = ""  # what is holding the rounds up


class Overview(Form):
    mode: Literal["shares"]
    leader: str | None  # the site that opens and closes rounds; None without a network
    problem: str  # what is holding the background work up


class NodeHealth(Form):
    name: str
    url: str
    milliseconds: int | None  # that it took to answer the site
    problem: str = ""


class Charge(Form):
    time: int
    until: int  # when it stops counting against the year's budget
    fraction: float  # of that budget
    lifetime_epsilon: float  # with every charge before it


class Spending(Form):
    epsilon: float  # the budget for a year
    delta: float
    used: float
    lifetime_epsilon: float
    charges: list[Charge]


class ServedModel(Form):
    name: str
    guarantee: str
    items: int  # that it may recommend
    from_people: int  # how many of those have neighbours learnt from people's choices
    from_text: int  # and how many have neighbours by their text


class Models(Form):
    served: ServedModel | None
    entries: list[str]  # the ledger's, for the last hundred model files, newest first
