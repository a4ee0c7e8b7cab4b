"""Bytes for each person, from each mode's own messages and downloads.

Bodies are encoded as the clients and servers do it, and downloads are gzipped as a site serves
them. HTTP's and TLS's own bytes, signing up and getting a ticket are not counted.
"""

import gzip
import time
from collections.abc import Sequence

import msgspec
import numpy as np

from hushrec.comparing.results import Traffic
from hushrec.crypto.identity import SecretKeys
from hushrec.crypto.streams import fresh_seed
from hushrec.models import file
from hushrec.models.model import Model
from hushrec.modes.cohorts.models import TreeModel
from hushrec.modes.cohorts.publishing import for_devices
from hushrec.modes.consent import forms as consent_forms
from hushrec.modes.consent.signed import Receipt, sign, text_of
from hushrec.modes.encrypted import forms as encrypted_forms
from hushrec.modes.encrypted.foreseeing import Foreseen
from hushrec.modes.shares import forms as shares_forms
from hushrec.modes.shares.evidence import releases_of
from hushrec.modes.tokens import forms as token_forms
from hushrec.modes.tokens.model import TokenModel
from hushrec.protocols.encrypted import profile
from hushrec.protocols.encrypted.envelopes import Answer, Label
from hushrec.protocols.encrypted.request import Noise
from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.sealing import sealed_sizes
from hushrec.protocols.tokens import limits
from hushrec.protocols.tokens.tokens import Lookup, mint
from hushrec.protocols.tokens.weighing import Index
from hushrec.site import bundle
from hushrec.site.cohorts import Cohort
from hushrec.site.tickets import Tickets

_COMPANY = "shop"
_SITE = "https://shop.example"


def of(model: Model, history: Sequence[str], n: int) -> Traffic | None:
    """For a person with this history, and a list of `n`."""
    if isinstance(model, Foreseen):
        return _encrypted(model)
    if isinstance(model, TreeModel):
        return Traffic(_size(_events(history)), _cohorts(model))
    if model.mode == "consent":
        return _consent(model, history, n)
    if model.mode == "tokens":
        return _tokens(model, history)
    return _shares(model) if model.mode == "shares" else None


def _shares(model: Model) -> Traffic:
    """An upload in each round of a cycle, each round's items, and the browser's bundle."""
    sent, received = 0, _bundle(model)
    for number, release in enumerate(releases_of(model), 1):
        notice = Notice(number, release.kind, release.time, 1, release.items, release.sizes)
        parts = list(map(bytes, sealed_sizes(notice)))
        sent += _size(
            shares_forms.Uploads([shares_forms.SealedUpload(_ticket(), bytes(16), parts)])
        )
        received += len(notice.encoded)
    return Traffic(sent, received)


def _encrypted(model: Foreseen) -> Traffic:
    """A profile up, and the columns, an answer and the catalog's bundle down."""
    keys, width = SecretKeys.generate().public, len(model.columns.items)
    first, second = (keys.seal(h, b"") for h in profile.split(profile.profile_of(np.zeros(width))))
    upload = encrypted_forms.Upload(_ticket(), Label(keys.sealing, 1, width, 1), (first, second))
    half = keys.seal(np.zeros(width + 1, "<i4").tobytes(), b"")
    answer = Answer(int(time.time()), 1, [half, half])
    standing = encrypted_forms.Standing("held", answer, Noise.under(model.terms).in_answer)
    return Traffic(
        _size(encrypted_forms.Uploads([upload]), encrypted_forms.Asking(_ticket())),
        _size(model.columns, standing) + _bundle(model),
    )


def _tokens(model: Model, history: Sequence[str]) -> Traffic:
    """An exchange for each item, and the collections that a device ranks with."""
    key, now, minted = fresh_seed(), time.time(), dict[int, str]()
    for id_ in model.catalog.ids:
        minted[mint(key, id_, minted)] = id_
    lookup = Lookup.of(np.array(list(minted), np.uint32), np.arange(len(minted)))
    index = Index(model.weights.people, lookup, model.weights.popularity)
    ticket, token = limits.Tickets(key).issue("", now), max(minted)
    verdict, card = limits.Cards().punch(key, b"", "", now)
    return Traffic(
        _size(*(token_forms.Exchange(item, ticket=ticket, card=card) for item in history)),
        _size(*(token_forms.Exchanged(item, token, verdict, card) for item in history))
        + _gzipped(TokenModel(model.catalog, index).parcel()),
    )


def _consent(model: Model, history: Sequence[str], n: int) -> Traffic:
    """The history and a wish up, and a list with its signed receipt down."""
    listed, nonce = model.recommend(history, n), bytes(16).hex()
    items = [model.catalog[result.item] for result in listed]
    wish = consent_forms.Wish(_COMPANY, n=n, nonce=nonce)
    ids, links = [item.id for item in items], [item.link for item in items]
    receipt = Receipt(nonce, int(time.time()), wish, _SITE, ids, links, 0, 0, {})
    served = consent_forms.Served(
        sign(SecretKeys.generate(), text_of(receipt)),
        [item.title for item in items],
        [[f"{_COMPANY}/{id_}" for id_ in result.because] for result in listed],
    )
    return Traffic(_size(_events(history), wish), _size(served))


def _cohorts(model: TreeModel) -> int:
    (sizes, counts), ids = model.cohorts, model.catalog.ids
    rows = (np.split(array, counts.indptr[1:-1]) for array in (counts.indices, counts.data))
    stored = [
        Cohort(int(size), {ids[k]: int(count) for k, count in zip(items, held, strict=True)})
        for size, items, held in zip(sizes, *rows, strict=False)
    ]
    return _gzipped(file.encode(for_devices(stored, model.catalog)))


def _events(history: Sequence[str]) -> consent_forms.NewEvents:
    return consent_forms.NewEvents([consent_forms.NewEvent(f"{_COMPANY}/{i}") for i in history])


def _ticket() -> str:
    return Tickets(fresh_seed(), 1, b"").issue("")


def _bundle(model: Model) -> int:
    return _gzipped(bundle.encode(model, bundle.fingerprints(())))


def _size(*bodies: object) -> int:
    return sum(len(msgspec.json.encode(body)) for body in bodies)


def _gzipped(data: bytes) -> int:
    return len(gzip.compress(data, 6))
