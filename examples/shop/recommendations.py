"""What the shop adds: a script tag, its lists, and a ticket for whoever is signed in."""

import json
import os
from html import escape
from pathlib import Path

import httpx

SITE, PINS = os.environ["HUSHREC_SITE"], Path(os.environ["HUSHREC_PINS"]).read_text()


def html(customer: str, item: str) -> str:
    ticket = 'data-ticket="/ticket"' if customer else ""
    similar = f'<hushrec-list kind="similar" item="{escape(item)}" n="4" heading="Like this one">'
    return f"""<script type="module" src="{SITE}/web/hushrec.js" data-pins="/pins.json"
      data-account="{escape(customer)}" data-item="{escape(item)}" {ticket}></script>
    <hushrec-consent always></hushrec-consent>{f"{similar}</hushrec-list>" if item else ""}
    <hushrec-list kind="for-you" n="4" heading="For you"></hushrec-list>"""


def ticket(customer: str) -> tuple[int, str]:
    key = {"Authorization": f"Bearer {os.environ['HUSHREC_API_KEY']}"}
    reply = httpx.post(f"{SITE}/v1/tickets", json={"users": [customer]}, headers=key)
    body = {"ticket": reply.json()["tickets"][0]} if reply.is_success else reply.json()
    return reply.status_code, json.dumps(body)
