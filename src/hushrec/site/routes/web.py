"""The browser client and the pages, as they stand in the package."""

from pathlib import Path
from typing import Any

from litestar import Request, Response, Router, get

from hushrec.errors import NotFoundError
from hushrec.site.payload import Payload

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:;"
    " connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none';"
    " require-trusted-types-for 'script'"
)
PAGE_HEADERS = {
    "Content-Security-Policy": POLICY,
    "Referrer-Policy": "no-referrer",
    "X-DNS-Prefetch-Control": "off",
}
_INDEX = "index.html"
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".json": "application/json",
    ".png": "image/png",
    ".svg": "image/svg+xml",
}


def web_routes(folder: Path) -> Router:
    """The files are read once, so no path from a caller ever reaches the disk."""
    files = {
        path.relative_to(folder).as_posix(): Payload(path.read_bytes())
        for path in folder.rglob("*")
        if path.is_file()
    }

    @get("/{path:path}", sync_to_thread=False, include_in_schema=False)
    def serve(request: Request[Any, Any, Any], path: str) -> Response[bytes]:
        name = path.strip("/")
        if f"{name}/{_INDEX}" in files:
            if not request.scope["raw_path"].endswith(b"/"):  # or its relative links would miss
                there = {"Location": f"{name.rpartition('/')[2]}/"}
                return Response(b"", headers=there, media_type="text/plain", status_code=308)
            name = f"{name}/{_INDEX}"
        if name not in files:
            raise NotFoundError("there is no such file; the client is at /web/hushrec.js")
        media_type = _MEDIA_TYPES.get(Path(name).suffix, "application/octet-stream")
        return files[name].reply(request, media_type, PAGE_HEADERS)

    return Router("/web", route_handlers=[serve])
