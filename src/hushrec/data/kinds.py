"""How much interest each kind of event, and each status of an order, shows."""

import math
from collections.abc import Mapping

from hushrec.data.labels import Labels, Mask
from hushrec.data.names import plain, words
from hushrec.data.table import Table
from hushrec.errors import InputError

# A weight of 0 shows nothing. These two show the opposite of interest.
RETURNED = -1.0
DISLIKED = -2.0
REASONS = {RETURNED: "returned or refunded", DISLIKED: "disliked"}
BLANK = "blank"
"""What an empty cell is called in a column of kinds or statuses."""


def _weights(names: Mapping[float, str]) -> dict[str, float]:
    return {name: weight for weight, text in names.items() for name in words(text)}


KINDS = _weights(
    {
        1.0: """purchase purchased buy bought order ordered sale transaction loan borrow borrowed
            checkout checkedout issue issued renew renewed renewal read watch watched play played
            listen listened download downloaded like liked favorite favourite rate rated rating
            review reviewed""",
        0.5: """cart addtocart addedtocart basket addtobasket wishlist addtowishlist save saved
            bookmark hold reserve reserved reservation share shared""",
        0.25: "view viewed viewitem pageview productview detailview click clicked visit browse",
        0.0: "impression removefromcart cancel cancelled canceled cancellation",
        RETURNED: "return returned refund refunded checkin checkedin",
        DISLIKED: "dislike disliked thumbsdown downvote notinterested hide",
    }
)

# "returned" is absent on purpose: a returned loan was read, and a returned order was not wanted.
STATUSES = _weights(
    {
        1.0: f"""{BLANK} paid partiallypaid partiallyrefunded authorized pending pendingpayment due
            unpaid processing onhold completed complete fulfilled shipped delivered confirmed
            wcpending wcprocessing wconhold wccompleted""",
        0.0: """voided expired cancelled canceled failed draft checkoutdraft trash wccancelled
            wcfailed wccheckoutdraft""",
        RETURNED: "refunded wcrefunded",
    }
)


def checked_weights(weights: Mapping[str, float]) -> dict[str, float]:
    """A caller's weights, by plain name."""
    for kind, weight in weights.items():
        if not (math.isfinite(weight) and (weight == 0 or 1e-6 <= weight <= 1e6)):
            raise InputError(f"--weight {kind}={weight}: give 0, or from 0.000001 to 1000000")
    return {name_of(kind): float(weight) for kind, weight in weights.items()}


def known_names(
    table: Table, column: int, role: str, cells: Labels, rows: Mask, known: Mapping[str, float]
) -> Labels:
    """The plain name in each of `cells`. One that has no weight is refused, never guessed at."""
    names = cells.renamed(name_of)
    if (unknown := rows & names.apply(lambda name: name not in known)).any():
        row = int(unknown.argmax())
        name = names[row][:40]
        raise table.error(
            row,
            f"{name!r} in {table.header[column]!r} is not a known {role}; count it with --weight "
            f"{name}=1, skip it with --weight {name}=0, or ignore the column with "
            f"--{role}-column ''",
        )
    return names


def name_of(text: str) -> str:
    return plain(text) or text or BLANK
