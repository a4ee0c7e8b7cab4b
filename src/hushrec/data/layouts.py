"""The usual names of event columns, and what is peculiar to the exports of known shops."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hushrec.data.labels import Codes, Labels, Mask
from hushrec.data.names import Usual, plain, words


@dataclass(frozen=True)
class Layout:
    """One family of event files."""

    usual: Usual
    guest: str = ""
    """The user id that stands for everyone without an account."""
    once_per_order: tuple[str, ...] = ()
    """The roles that only an order's first row fills."""


_COMMON = {
    "user": words(
        """user userid customerid patronid memberid borrowernumber borrowerid readerid clientid
        visitorid personid accountid buyerid shopperid subscriberid uid customerno customernumber
        cardnumber patronbarcode customer patron member borrower reader client visitor person buyer
        shopper username email emailaddress customeremail useremail billingemail customername
        sessionid"""
    ),
    "item": words(
        """item itemid productid movieid bookid biblionumber articleid trackid songid contentid
        sku stockcode productcode itemcode productsku itemsku variantsku isbn isbn13 asin ean upc
        iid itemnumber itemno itembarcode barcode product book movie film article track song
        productname itemname booktitle title"""
    ),
    "kind": words("kind event eventtype eventname action interaction interactiontype type"),
    "value": words("rating stars score bookrating value"),
    "quantity": words("quantity qty itemquantity units"),
    "status": words("orderstatus financialstatus status"),
    "time": words(
        """timestamp datetime eventtime invoicedate orderdate purchasedate transactiondate
        issuedate loandate checkoutdate eventdate date time createdat created ts"""
    ),
    "basket": words(
        """basket basketid orderid order ordernumber orderno invoiceno invoice invoiceid
        transactionid receipt cartid"""
    ),
}

# A "spare" column stands in where the user's or the item's cell is empty.
GENERIC = Layout(_COMMON)
SHOPIFY = Layout(
    {
        **_COMMON,
        "user": ("email", "customerid"),
        "item": ("lineitemsku", "lineitemname"),
        "spare item": ("lineitemname",),
        "quantity": ("lineitemquantity",),
        "status": ("financialstatus",),
        "cancelled": ("cancelledat", "canceledat"),
        "time": ("createdat", "paidat"),
        "basket": ("name",),
    },
    once_per_order=("user", "status", "cancelled", "time"),
)
_WOO_EMAIL = ("billingemail", "emailbilling", "customeremail")
WOOCOMMERCE = Layout(
    {
        **_COMMON,
        "user": ("customerid", "customeruserid", "customeruser", *_WOO_EMAIL, *_COMMON["user"]),
        "spare user": _WOO_EMAIL,
        "item": ("itemsku", "sku", "itemproductid", "productid", *_COMMON["item"]),
        "spare item": ("itemproductid", "productid", "itemname", "productname"),
        "quantity": ("itemquantity", "quantityrefund", *_COMMON["quantity"]),
        "refunded": ("itemrefundedqty",),
    },
    guest="0",
)
LAYOUTS = (GENERIC, SHOPIFY, WOOCOMMERCE)


def layout_of(header: Sequence[str]) -> Layout:
    names = set(map(plain, header))
    if names & {"lineitemsku", "lineitemname"} and "name" in names:
        return SHOPIFY
    if names & {"orderid", "ordernumber"} and names & {*_WOO_EMAIL[:2], "itemproductid"}:
        return WOOCOMMERCE
    return GENERIC


def filled_from(order: Labels, filled: Mask) -> Codes:
    """For each row, the row whose cell it takes: its own if filled, or else one of its order's."""
    rows = np.arange(len(filled), dtype=np.int32)
    source = np.full(len(order.values), -1, np.int32)
    donors = rows[filled & order.filled()]
    source[order.codes[donors]] = donors
    return np.where(filled | (source[order.codes] < 0), rows, source[order.codes])
