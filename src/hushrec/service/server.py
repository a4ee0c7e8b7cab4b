"""Running a party's application."""

import logging
import os
import socket
from contextlib import closing
from typing import Any

import uvicorn

from hushrec.errors import InputError
from hushrec.service.app import application
from hushrec.service.metrics import App
from hushrec.site.chores import log
from hushrec.store.home import SETTINGS, Home, check_listening


def serve(home: Home) -> None:
    settings = home.settings
    check_listening(settings)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    log.setLevel(logging.INFO)
    # The port is taken first, so that a second server on this folder stops before it acts.
    with (
        _listen(settings.host, settings.port) as listener,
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
        log.info("%s %s is at %s", home.party.role, home.party.name, home.party.url)
        uvicorn.Server(config).run([listener])


def configured(app: App, **options: Any) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        interface="asgi3",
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
            f" it, or change {SETTINGS}"
        ) from None
