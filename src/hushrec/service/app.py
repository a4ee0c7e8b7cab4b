"""A party's HTTP application."""

from pathlib import Path
from typing import Any

from litestar import Litestar, Request, Response, get
from litestar.exceptions import HTTPException
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import Components, SecurityScheme
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from hushrec import client
from hushrec.client.transport import Problem
from hushrec.errors import HushrecError
from hushrec.protocols.pair import Pair
from hushrec.registry import served_modes
from hushrec.service.bounds import LARGEST_BODY, BoundedRequest
from hushrec.service.cross_origin import cross_origin
from hushrec.service.metrics import App, measured
from hushrec.service.throttle import throttled
from hushrec.site.chores import described, log
from hushrec.site.routes.access import SCHEME
from hushrec.site.routes.ledger import ledger_routes
from hushrec.site.routes.web import web_routes
from hushrec.site.site import Site
from hushrec.store import facts, ledger
from hushrec.store.database import Database
from hushrec.store.home import CHAIN, Home

WEB = Path(client.__file__).with_name("web")


def application(home: Home, database: Database) -> App:
    _log_network(home, database)
    site = Site(home, database)
    own_routes = [
        router for mode in served_modes(home.settings.mode) for router in mode.routes(site)
    ]
    if home.party.role == "site":
        own_routes = [*own_routes, web_routes(WEB)]
    if (home.folder / CHAIN).exists():
        from hushrec.site.anchor import attach  # its libraries are an extra

        attach(site)

    @get("/health", sync_to_thread=True)
    def health() -> dict[str, str]:
        """200 while this party and its database work, whatever other parties are down."""
        with database.reading() as tx:
            ledger.size(tx)
        return {"status": "ok", "role": home.party.role, "name": home.party.name}

    @get("/metrics", sync_to_thread=True, media_type=CONTENT_TYPE_LATEST.partition("; charset")[0])
    def show_metrics() -> bytes:
        return generate_latest(site.metrics)

    app = Litestar(
        [health, show_metrics, ledger_routes(home, database), *own_routes],
        on_startup=[site.chores.start],
        on_shutdown=[site.chores.stop],
        exception_handlers={Exception: _problem},
        request_class=BoundedRequest,
        request_max_body_size=LARGEST_BODY,
        response_headers={"X-Content-Type-Options": "nosniff"},
        logging_config=None,
        openapi_config=OpenAPIConfig(
            f"hushrec {home.party.role}",
            "1",
            path="/",
            render_plugins=[JsonRenderPlugin()],
            use_handler_docstrings=True,
            components=Components(
                security_schemes={SCHEME: SecurityScheme("http", scheme="bearer")}
            ),
        ),
    )
    return measured(cross_origin(throttled(app, site)), site.metrics)


def _log_network(home: Home, database: Database) -> None:
    if joint := home.network or home.pair:
        keys = {party.name: party.keys for party in joint.parties}
        terms = {"terms": joint.terms} if isinstance(joint, Pair) else {"budget": joint.budget}
        entry = {"what": "network", "id": joint.id.hex(), **terms, "keys": keys}
        with database.writing() as tx:
            if facts.put_changed(tx, "network", entry):
                ledger.append(tx, [entry])


def _problem(request: Request[Any, Any, Any], error: Exception) -> Response[Problem]:
    if isinstance(error, HushrecError):
        return Response(Problem(str(error)), status_code=error.status)
    if isinstance(error, RecursionError):
        return Response(Problem("the body is nested too deeply; flatten it"), status_code=400)
    if isinstance(error, HTTPException) and error.status_code == 413:
        limit = request.route_handler.resolve_request_max_body_size()
        return Response(
            Problem(f"the body is over {limit:,} bytes; send less at a time"), status_code=413
        )
    if isinstance(error, HTTPException) and error.status_code < 500:
        faults = error.extra if isinstance(error.extra, list) else []
        cause = "; ".join(f"{fault.get('key')}: {fault.get('message')}" for fault in faults)
        message = f"{cause or error.detail}; /openapi.json describes this API"
        return Response(Problem(message), status_code=error.status_code, headers=error.headers)
    log.error("a request failed: %s", described(error))
    return Response(Problem("an internal error; the server's log says where"), status_code=500)
