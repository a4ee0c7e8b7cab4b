"""A small shop with its own pages and sign-in: python shop.py [PORT]

Besides recommendations.py, it took the lines that are marked to add hushrec.
"""

import csv
import secrets
import sys
from html import escape
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs

import recommendations  # hushrec

with Path(__file__).with_name("products.csv").open(encoding="utf-8") as file:
    PRODUCTS = {row["link"]: row for row in csv.DictReader(file)}
SESSIONS: dict[str, str] = {}

PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>
<meta name="viewport" content="width=device-width">
<header><p><a href="/">The Tea Shop</a></p>{account}</header>
<main><h1>{title}</h1>{body}</main></html>"""
SIGN_IN = """<form method="post" action="/session">
<label>Name <input name="name" required></label> <button>Sign in</button></form>"""
SIGN_OUT = '<form method="post" action="/session">{} <button>Sign out</button></form>'


class Shop(BaseHTTPRequestHandler):
    @property
    def customer(self) -> str:
        cookie = SimpleCookie(self.headers["Cookie"] or "").get("session")
        return SESSIONS.get(cookie.value, "") if cookie else ""

    def do_GET(self) -> None:
        if self.path == "/pins.json":  # hushrec
            return self.reply(200, recommendations.PINS, "application/json")  # hushrec
        if product := PRODUCTS.get(self.path):
            title, body = product["title"], f"<p>{escape(product['text'])}</p>"
        elif self.path == "/":
            links = (f'<a href="{link}">{escape(p["title"])}</a>' for link, p in PRODUCTS.items())
            title, body = "All our tea", "".join(f"<p>{link}</p>" for link in links)
        else:
            return self.reply(404, "There is no such page.")
        body += recommendations.html(self.customer, product["item"] if product else "")  # hushrec
        account = SIGN_OUT.format(escape(self.customer)) if self.customer else SIGN_IN
        return self.reply(200, PAGE.format(title=escape(title), account=account, body=body))

    def do_POST(self) -> None:
        if self.path == "/ticket" and self.customer:  # hushrec
            return self.reply(*recommendations.ticket(self.customer), "application/json")  # hushrec
        if self.path != "/session":
            return self.reply(403, "Sign in first.")
        # A real shop checks a password here: whoever can make up accounts can skew the totals.
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"] or 0)).decode())
        SESSIONS[session := secrets.token_hex()] = form.get("name", [""])[0]
        cookie = f"session={session}; HttpOnly; SameSite=Strict"
        return self.reply(303, "", **{"Location": "/", "Set-Cookie": cookie})

    def reply(self, status: int, text: str, kind: str = "text/html", **headers: str) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Cache-Control": "no-store", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_: object) -> None:
        """A log of who opened which page would be a history."""


if __name__ == "__main__":
    port = int(sys.argv[1]) if sys.argv[1:] else 8000
    with ThreadingHTTPServer(("127.0.0.1", port), Shop) as server:
        print(f"The shop is at http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()
