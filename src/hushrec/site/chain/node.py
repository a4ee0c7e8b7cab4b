"""The connection to an Ethereum node.

Any part of its URL may be an access token, and a node may repeat that in its replies. So no error
quotes the URL, the node or a library.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx

from hushrec.errors import HushrecError, InputError, RefusedError, UnavailableError
from hushrec.ledger.ethereum import JSONBaseProvider, Web3, Web3Exception
from hushrec.protocols.network import checked_url, is_loopback

_TIMEOUT = 20  # seconds
_FROM_A_BAD_REPLY = (
    AttributeError,
    LookupError,
    OverflowError,
    RecursionError,
    TypeError,
    ValueError,
)
# Nodes share no error code for this, so it is told from their words.
_OUTBID = re.compile(r"underpriced|replacement|already ?(known|imported)|known transaction", re.I)


class OutbidError(RefusedError):
    """The node holds a transaction with this nonce, or wants a higher price."""


@contextmanager
def connected(url: str) -> Iterator[Web3]:
    address = _checked(url)
    with httpx.Client(timeout=_TIMEOUT, trust_env=not is_loopback(address.host)) as http:
        try:
            yield Web3(_Provider(http, address), middleware=[])
        except HushrecError:
            raise
        except (Web3Exception, *_FROM_A_BAD_REPLY):
            raise UnavailableError(
                "the chain's node did not answer as an Ethereum node does; check its URL"
            ) from None


class _Provider(JSONBaseProvider):
    """web3's own follows redirects, and puts the URL in its errors."""

    global_ccip_read_enabled = False  # a contract may not send us to other hosts (EIP-3668)

    def __init__(self, http: httpx.Client, url: httpx.URL) -> None:
        super().__init__()
        self._http, self._url = http, url

    def make_request(self, method: Any, params: Any) -> Any:
        request = self.encode_rpc_request(method, params)
        try:
            response = self._http.post(
                self._url, content=request, headers={"Content-Type": "application/json"}
            )
        except httpx.RequestError as error:
            raise UnavailableError(
                f"the chain's node cannot be reached ({type(error).__name__}); check its URL, and"
                " that it is running"
            ) from None
        if response.status_code != 200:
            raise UnavailableError(
                f"the chain's node answered {response.status_code}; check its URL, token and quota"
            )
        reply = response.json()
        if "error" in reply:
            raise _refusal(method, reply["error"])
        return reply


def _refusal(method: str, error: dict[str, Any]) -> HushrecError:
    if _OUTBID.search(error["message"]):
        return OutbidError("the chain's node wants a higher gas price; try again")
    return UnavailableError(
        f"the chain's node refused {method} (error {int(error['code'])}); check its token and"
        " quota, and the chain key's funds, then try again"
    )


def _checked(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url)
        checked_url(f"{address.scheme}://{address.netloc.decode()}")
    except (httpx.InvalidURL, ValueError):
        raise InputError(
            "give the chain as an https:// URL; plain HTTP is only for this machine"
        ) from None
    return address
