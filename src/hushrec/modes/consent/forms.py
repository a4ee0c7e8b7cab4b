"""The bodies of requests and replies. In JSON, bytes are base64."""

# ruff: noqa: RUF012  # msgspec copies an empty default for each instance

from typing import Annotated

from msgspec import Meta

from hushrec.protocols.network import Name
from hushrec.site.forms import Form
from hushrec.site.member_record import KeptEvent, Purpose

UNITS = 10**9  # in a point. Shares are whole units, so that every one can be accounted for.
Text = Annotated[str, Meta(min_length=1, max_length=1000)]
Points = Annotated[int, Meta(ge=0, le=10**6)]
_MANY = Meta(max_length=5000)


class Signed(Form):
    """JSON text, and the site's Ed25519 signature on it."""

    body: Annotated[str, Meta(max_length=500_000)]
    signature: bytes


class Wish(Form):
    """What a list is asked for with. The ids are the company's own."""

    company: Name
    category: Annotated[str, Meta(max_length=1000)] = ""
    basket: Annotated[list[Text], Meta(max_length=200)] = []
    n: Annotated[int, Meta(ge=1, le=100)] = 10
    nonce: Annotated[str, Meta(max_length=64)] = ""


class Invitation(Form):
    text: str
    purposes: dict[Purpose, str]


class Served(Form):
    """The items and their links are in the receipt, in this order."""

    receipt: Signed
    titles: list[str]
    because: list[list[str]]
    invitation: Invitation | None = None


class NewEvent(Form):
    item: Text
    kind: Text = "purchase"
    value: Annotated[float, Meta(ge=-1e6, le=1e6)] | None = None
    time: Annotated[int, Meta(ge=0, le=2**53)] | None = None
    basket: Annotated[str, Meta(max_length=200)] = ""


class NewEvents(Form):
    events: Annotated[list[NewEvent], _MANY] = []


class Customer(Form):
    customer: Text


class CustomerEvents(Customer):
    events: Annotated[list[NewEvent], _MANY] = []


class Added(Form):
    added: int
    skipped: dict[str, int]


class Ticket(Form):
    ticket: str


class Joining(Ticket):
    """Personal, pool and collect each need an answer. A member's own ids are COMPANY/ITEM."""

    consents: dict[Purpose, bool]
    favourites: Annotated[list[Text], _MANY] = []
    purchases: Annotated[list[NewEvent], _MANY] = []
    # 32 random bytes in URL-safe base64. With one, a request whose reply was lost can be repeated.
    token: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]{43}$", max_length=43)] | None = None


class Joined(Added):
    token: str


class Consents(Form):
    consents: dict[Purpose, bool]


class EventIds(Form):
    ids: Annotated[list[Annotated[int, Meta(ge=0, le=2**53)]], _MANY]


class Profile(Form):
    member: bytes
    consents: dict[Purpose, bool]
    companies: list[str]
    clusters: list[str]
    events: list[KeptEvent]
    units: int
    points: float
    coupons: list[Signed]


class ProvenUse(Form):
    position: int
    entry: str
    proof: list[bytes]
    who: str  # where the entry is a commitment, this and the salt open it
    salt: bytes


class Uses(Form):
    member: bytes
    checkpoint: str
    uses: list[ProvenUse]


class Wanted(Form):
    items: Annotated[list[Text], Meta(max_length=100)]


class Offer(Form):
    title: Text
    points: Annotated[int, Meta(ge=1, le=10**6)]


class Offers(Form):
    offers: Annotated[dict[Text, Offer], Meta(max_length=100)]


class Company(Form):
    name: Name
    site: Text  # every product's link lies under this origin
    points_a_list: Points = 1
    daily_cap: Points = 1000
    offers: dict[Text, Offer] = {}


class Terms(Form):
    """What is left out stays as it was, or for a new company as in `Company`."""

    name: Name
    site: Text
    points_a_list: Points | None = None
    daily_cap: Points | None = None
    offers: dict[Text, Offer] | None = None


class Registered(Form):
    key: str | None  # with all the company's scopes; only the first time


class Redeeming(Form):
    company: Name
    offer: Text
    request: Annotated[str, Meta(min_length=1, max_length=64)]  # the same one buys nothing twice


class Claim(Form):
    receipt: Signed
    reason: Annotated[str, Meta(max_length=2000)] = ""


class Ruling(Form):
    upheld: bool
    deduct: Points = 0  # in all, from those whom the list's clusters held


class ClaimState(Form):
    position: int  # of the list's entry in the ledger
    ruling: str  # "pending", "upheld" or "dismissed"


class Books(Form):
    """In units. What companies paid equals the sum of the rest."""

    paid: int
    held: int
    redeemed: int
    deducted: int
    forfeited: int  # by members who were erased
    left_over: int  # from dividing
