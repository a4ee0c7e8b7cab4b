"""The libraries of the extra `chain`, without the changes that they make to the whole process."""

import decimal
import sys

from hushrec.errors import missing_extra

# py_ecc, under web3, raises the recursion limit so far that a deeply nested request would overflow
# the stack and kill the server. Vyper puts in a decimal context of its own.
_recursion_limit, _decimal_context = sys.getrecursionlimit(), decimal.getcontext()
try:
    from eth_account import Account
    from vyper import compile_code
    from web3 import Web3
    from web3.exceptions import Web3Exception
    from web3.providers import JSONBaseProvider
    from web3.utils import get_create_address
except ImportError:
    raise missing_extra("a chain", "chain") from None
finally:
    sys.setrecursionlimit(_recursion_limit)
    decimal.setcontext(_decimal_context)

__all__ = [
    "Account",
    "JSONBaseProvider",
    "Web3",
    "Web3Exception",
    "compile_code",
    "get_create_address",
]
