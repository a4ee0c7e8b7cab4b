"""A party's folder: its settings, its keys, its public card and the network that it belongs to."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urlsplit

import msgspec

from hushrec.crypto.certificates import self_signed
from hushrec.crypto.identity import SecretKeys
from hushrec.crypto.streams import derive, fresh_seed
from hushrec.data.output import save_bytes
from hushrec.errors import InputError
from hushrec.privacy.budget import Budget
from hushrec.protocols.network import Network, Party, is_loopback
from hushrec.protocols.pair import Pair
from hushrec.store.documents import read_document, write_document
from hushrec.store.settings import ServerSettings, read_settings

if TYPE_CHECKING:
    from hushrec.store.database import Database

SETTINGS, KEYS, CARD, NETWORK = "settings.toml", "secret-keys.json", "party.json", "network.json"
TLS_CERTIFICATE, TLS_KEY = "tls.crt", "tls.key"
CHAIN, ERASURES = "chain.json", "erasures.log"
_SQLITE = "hushrec.db"
Joint = TypeVar("Joint", Network, Pair)


class Home:
    scheduler = ""  # the address of the party's own Dask scheduler, if `serve` was given one

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.settings = read_settings(folder / SETTINGS)
        self.party: Party = read_document(folder / CARD, Party, "the party's card")
        self.keys: SecretKeys = read_document(folder / KEYS, SecretKeys, "the party's secret keys")

    @cached_property
    def network(self) -> Network | None:
        """A site may do without one. A node of the shares mode may not."""
        lone = self.party.role == "site" and not (self.folder / NETWORK).exists()
        if lone or self.settings.mode == "encrypted":
            return None
        return self._joined(Network, "network")

    @cached_property
    def pair(self) -> Pair | None:
        return self._joined(Pair, "pair") if self.settings.mode == "encrypted" else None

    def _joined(self, kind: type[Joint], command: str) -> Joint:
        path = self.folder / NETWORK
        joint: Joint = read_document(path, kind, f"the file that `hushrec {command}` wrote")
        own = self.party.name, self.party.role, self.keys.public
        if own not in [(party.name, party.role, party.keys) for party in joint.parties]:
            raise InputError(
                f"{path}: this party's present keys are not in it; make it again with {CARD}"
            )
        return joint

    @property
    def budget(self) -> Budget:
        return self.network.budget if self.network else self.settings.budget

    @property
    def owner_key(self) -> str:
        """An API key with every scope, for whoever can read the secret keys anyway."""
        return derive(self.keys.signing, b"owner").hex()

    def open_database(self, *, create: bool = False) -> "Database":
        """Migrated, with any change of keys since the last time entered in its ledger."""
        from hushrec.store import facts, ledger
        from hushrec.store.database import Database

        database = Database(self.settings.database or self.folder / _SQLITE)
        database.migrate()
        owner = derive(self.keys.lasting, b"database")
        with database.writing() as tx:
            if facts.get(tx, "owner") != (None if create else owner):
                raise InputError(
                    f"{self.folder}: the database is in use already; give each party an empty one"
                    if create
                    else f"{self.folder}: the database is missing or another party's; check"
                    f" {SETTINGS}, or use `hushrec restore`"
                )
            facts.put(tx, "owner", owner)
            keys = {"what": "keys", "party": self.party.name, "keys": self.keys.public}
            if facts.put_changed(tx, "keys", keys):
                ledger.append(tx, [keys])
        return database

    def rotate_keys(self) -> None:
        """The secret file comes first: if the card is not written, rotating again mends both."""
        self.keys = SecretKeys.generate(self.keys.lasting)
        self.party = msgspec.structs.replace(self.party, keys=self.keys.public)
        write_document(self.folder / KEYS, self.keys)
        write_document(self.folder / CARD, self.party, public=True)


def create_home(folder: Path, name: str, role: str, url: str, **options: object) -> Home:
    """An https address gets a certificate, which the party's card pins."""
    keys = SecretKeys.generate()
    try:
        party = msgspec.convert(
            {"name": name, "role": role, "url": url.rstrip("/"), "keys": keys.public}, Party
        )
        address = urlsplit(url)
        tls = (
            {"tls_certificate": TLS_CERTIFICATE, "tls_key": TLS_KEY}
            if address.scheme == "https"
            else {}
        )
        port = address.port or (443 if tls else 80)
        settings = msgspec.convert({"port": port, **tls, **options}, ServerSettings)
    except msgspec.ValidationError as error:
        raise InputError(f"{error}; correct that option".replace("$.", "--")) from None
    check_listening(settings)
    with new_folder(folder):
        if tls:
            certificate, key = self_signed(address.hostname or "")
            party = msgspec.structs.replace(party, certificate=certificate)
            save_bytes(folder / TLS_CERTIFICATE, certificate.encode())
            save_bytes(folder / TLS_KEY, key.encode())
        save_bytes(folder / SETTINGS, settings.as_toml(role).encode())
        if settings.holds_members:
            save_bytes(folder / ERASURES, f"hushrec-erasures 1 {fresh_seed().hex()}\n".encode())
        write_document(folder / KEYS, keys)
        write_document(folder / CARD, party, public=True)
        home = Home(folder)
        with closing(home.open_database(create=True)):
            return home


def check_listening(settings: ServerSettings) -> None:
    if not (settings.tls_certificate or is_loopback(settings.host)):
        raise InputError(
            f"listening on {settings.host or 'every address'} would serve plain HTTP to other"
            " machines; give `init` an https --url, or set tls_certificate and tls_key"
        )


@contextmanager
def new_folder(folder: Path) -> Iterator[None]:
    """A folder for its owner alone, which is left empty if the work fails."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise InputError(f"{folder}: this folder is not empty; name a new one")
        folder.chmod(0o700)
    except OSError as error:
        raise InputError(f"{folder}: cannot be made ({error.strerror}); choose another") from None
    try:
        yield
    except BaseException:
        for made in folder.iterdir():
            made.unlink()
        raise
