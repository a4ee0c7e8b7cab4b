"""The usual names of event columns, and what is peculiar to the exports of known shops."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hushrec.data.labels import Codes, Mask
from hushrec.data.names import Usual, plain, words


@dataclass(frozen=True)
class Layout:
    """One family of event files."""

    usual: Usual
    zero_is_none: bool = False
    """Whether the id 0 stands for any guest, or any deleted product."""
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
_WOO_ITEM = ("itemsku", "sku", "itemproductid", "productid", "itemname")
_WOO_SIGNS = {"billingemail", "emailbilling", "itemproductid", "lineitems", "lineitem1"}
WOOCOMMERCE = Layout(
    {
        **_COMMON,
        "user": ("customerid", "customeruserid", "customeruser", *_WOO_EMAIL, *_COMMON["user"]),
        "spare user": _WOO_EMAIL,
        "item": (*_WOO_ITEM, "lineitems", "lineitem1", *_COMMON["item"]),
        "spare item": ("itemproductid", "productid", "itemname", "productname"),
        "quantity": ("itemquantity", "quantityrefund", *_COMMON["quantity"]),
        "refunded": ("itemrefundedqty", "itemrefundedquantity"),
    },
    zero_is_none=True,
)
LAYOUTS = (GENERIC, SHOPIFY, WOOCOMMERCE)


def layout_of(header: Sequence[str]) -> Layout:
    names = set(map(plain, header))
    if names & {"lineitemsku", "lineitemname"} and "name" in names:
        return SHOPIFY
    if names & {"orderid", "ordernumber"} and names & _WOO_SIGNS:
        return WOOCOMMERCE
    return GENERIC


def order_sources(order: Codes, filled: Mask) -> Codes:
    """For each row, the row whose cell it takes: its own if filled, or else one of its order's."""
    rows = np.arange(len(order), dtype=np.int32)
    source = np.full(len(order) + 1, -1, np.int32)  # the last entry is for rows without an order
    donors = filled & (order >= 0)
    source[order[donors]] = rows[donors]
    return np.where(filled | (source[order] < 0), rows, source[order])
