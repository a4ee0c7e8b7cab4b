"""The way to a party's own workers.

- The address comes only from that party's command line. No message or shared file can name one.
- A scheduler on another machine must hold the certificate in that party's own folder.
- The first party to use a scheduler claims it, and any other is refused before it sends anything.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

from hushrec.crypto.streams import derive
from hushrec.errors import HushrecError, InputError, UnavailableError, missing_extra
from hushrec.protocols.network import is_loopback
from hushrec.site.chores import described, log
from hushrec.store.home import Home

CERTIFICATE, KEY = "cluster.crt", "cluster.key"
_CLAIMS = "hushrec parties 1"
_PATIENCE = 10  # seconds to wait for the scheduler, and for a first worker


class Cluster:
    def __init__(self, home: Home) -> None:
        try:
            import distributed
        except ImportError:
            raise missing_extra("--scheduler", "cluster") from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # failures come back as errors
        self._dask: Any = distributed
        self._address = _checked(home.scheduler)
        self._owner = derive(home.keys.lasting, b"cluster").hex()
        self._encrypted = self._address.startswith("tls://")
        self._security = self._credentials(home) if self._encrypted else None
        with self.connected() as client:  # so that a mistake shows at the start
            self._require_private(client)

    @classmethod
    def of(cls, home: Home) -> "Cluster | None":
        return cls(home) if home.scheduler else None

    @contextmanager
    def connected(self) -> Iterator[Any]:
        """A Dask client for one job. The scheduler may have restarted since the last."""
        with self.reported():
            client = self._dask.Client(
                self._address, security=self._security, timeout=_PATIENCE, set_as_default=False
            )
        try:
            with self.reported():
                self._claim(client)
            yield client
        finally:
            client.close()

    @contextmanager
    def reported(self) -> Iterator[None]:
        """Dask's own messages are left out, as they may quote what a task was given."""
        try:
            yield
        except HushrecError:
            raise
        except Exception as error:  # a lost worker shows as anything from OSError to KeyError
            raise UnavailableError(
                f"its cluster failed ({type(error).__name__}); check that the scheduler and"
                " its workers are running, with the right certificate"
            ) from None

    def workers(self, client: Any) -> list[str]:
        """Those that may be sent shares."""
        with self.reported():
            client.wait_for_workers(1, timeout=_PATIENCE)
            return self._require_private(client)

    def _require_private(self, client: Any) -> list[str]:
        """A scheduler that is reached at 127.0.0.1 may still listen, or have workers, elsewhere."""
        workers = sorted(client.nthreads())
        for address in map(urlsplit, [client.scheduler_info()["address"], *workers]):
            if address.scheme != "tls" and not is_loopback(address.hostname or ""):
                raise InputError(
                    "the cluster talks to other machines without TLS; use tls://, or start its"
                    " scheduler and workers with --host 127.0.0.1"
                )
        return workers

    def _claim(self, client: Any) -> None:
        """It writes and then reads, so of two parties that come at once, not both can pass."""

        def rivals() -> bool:
            claims = client.get_metadata([_CLAIMS], {})
            return any(holds for owner, holds in claims.items() if owner != self._owner)

        if not rivals():
            client.set_metadata([_CLAIMS, self._owner], True)
            if not rivals():
                return
            client.set_metadata([_CLAIMS, self._owner], False)
        raise InputError(
            "another party uses this scheduler, and workers that see two parties' shares can read"
            " histories; give each party a scheduler and workers of its own"
        )

    def _credentials(self, home: Home) -> Any:
        certificate, key = (str(home.folder / name) for name in (CERTIFICATE, KEY))
        security = self._dask.Security(
            require_encryption=True,
            tls_ca_file=certificate,
            tls_client_cert=certificate,
            tls_client_key=key,
        )
        try:
            security.get_connection_args("client")
        except OSError:
            raise InputError(
                f"{home.folder}: a tls:// scheduler needs the cluster's own {CERTIFICATE} and {KEY}"
                " here; docs/scale.md says how to make them"
            ) from None
        return security


@cache
def release() -> str:
    return version("hushrec")


def quietly(sender: str, work: Callable[..., Any], *arguments: Any) -> Any:
    """On a worker: the result, or None. Dask would log a failed task's arguments."""
    try:
        if sender != release():
            raise InputError(f"this worker needs hushrec {sender}, as its server has")
        return work(*arguments)
    except Exception as error:
        log.error("a task failed: %s", described(error))
        return None


def succeeded(result: Any) -> Any:
    if result is None:
        raise UnavailableError("a task failed on its cluster; the worker's log says why")
    return result


def _checked(address: str) -> str:
    try:
        parts = urlsplit(address)
        plain = parts.port and address == f"{parts.scheme}://{parts.netloc}" and "@" not in address
    except ValueError:
        plain = False
    if not plain or parts.scheme not in ("tcp", "tls") or not parts.hostname:
        raise InputError("give --scheduler as tls://HOST:PORT, or tcp://127.0.0.1:PORT")
    if parts.scheme == "tcp" and not is_loopback(parts.hostname):
        raise InputError(
            "shares would travel in the clear to a scheduler on another machine; use tls://"
        )
    return address
