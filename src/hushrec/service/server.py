"""Running a party's application."""

import gc
import logging
import os
import socket
from collections.abc import Callable
from contextlib import closing
from typing import Any

import uvicorn

from hushrec.errors import InputError, RefusedError
from hushrec.service.app import application
from hushrec.service.bounds import BoundedProtocol
from hushrec.service.metrics import App
from hushrec.site.chores import Chores, log
from hushrec.store.home import SETTINGS, Home, check_listening
from hushrec.store.tenancy import tenancy_of


def serve(home: Home, port: int | None = None) -> None:
    """`port` takes the setting's place, for a further process of the same party."""
    settings = home.settings
    check_listening(settings)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    log.setLevel(logging.INFO)
    # A process that may not serve stops before it opens the database.
    with (
        _listen(settings.host, port or settings.port) as listener,
        closing(tenancy_of(home)) as tenancy,
        closing(home.open_database()) as database,
    ):
        tls = settings.tls_certificate
        config = configured(
            application(home, database),
            ssl_certfile=home.folder / tls if tls else None,
            ssl_keyfile=home.folder / settings.tls_key if tls and settings.tls_key else None,
            timeout_graceful_shutdown=10,
        )
        try:
            config.load()
        except OSError as error:
            raise InputError(
                f"the TLS certificate or key cannot be loaded ({error}); check {SETTINGS}"
            ) from None
        gc.freeze()  # or each full collection would walk all that the imports made
        log.info("%s %s is at %s", home.party.role, home.party.name, home.party.url)
        if port:
            log.info("this process listens on port %d", port)
        _run(uvicorn.Server(config), listener, tenancy.renew)


def _run(server: uvicorn.Server, listener: socket.socket, renew: Callable[[], None]) -> None:
    """Until it is told to stop, or finds that another process has taken its database."""
    refusals: list[RefusedError] = []

    def stay_or_stop() -> None:
        try:
            renew()
        except RefusedError as refusal:
            refusals.append(refusal)
            server.should_exit = True

    chores = Chores()
    chores.add("database", stay_or_stop)
    chores.start()
    try:
        server.run([listener])
    finally:
        chores.stop()
    if refusals:
        raise refusals[0]


def configured(app: App, **options: Any) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        interface="asgi3",
        http=BoundedProtocol,
        access_log=False,  # an address beside the items that it asked about is a history
        log_config=None,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_keep_alive=30,
        **options,
    )


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"cannot listen on {host}:{port} ({os.strerror(error.errno or 0)}); stop what is using"
            f" it, give --port, or change {SETTINGS}"
        ) from None
