"""A party's ledger, for anyone to check. Nodes serve these routes too."""

from typing import Annotated

from litestar import Router, get
from litestar.params import Parameter

from hushrec.errors import InputError
from hushrec.ledger import merkle
from hushrec.ledger.checkpoint import Checkpoint
from hushrec.store import ledger
from hushrec.store.database import Database, Transaction
from hushrec.store.home import Home

Position = Annotated[int, Parameter(ge=0, le=2**62)]


def signed_checkpoint(tx: Transaction, home: Home) -> str:
    tree = ledger.frontier(tx)
    return Checkpoint(home.party.origin, tree.size, tree.root()).signed(home.keys)


def ledger_routes(home: Home, database: Database) -> Router:
    @get("/checkpoint", sync_to_thread=True)
    def checkpoint() -> str:
        """The log's size and root, as a signed note."""
        with database.reading() as tx:
            return signed_checkpoint(tx, home)

    @get("/entries", sync_to_thread=True)
    def entries(
        start: Position = 0, count: Annotated[int, Parameter(ge=1, le=1000)] = 1000
    ) -> list[str]:
        """Entries from `start` on. Each leaf is one entry's UTF-8 bytes."""
        with database.reading() as tx:
            return ledger.read(tx, start, count)

    @get("/inclusion", sync_to_thread=True)
    def inclusion(index: Position, size: Position) -> list[bytes]:
        """The proof that an entry is in the log of this size."""
        with database.reading() as tx:
            if not index < size <= ledger.size(tx):
                raise InputError("give an index below `size`, and a size that the log has reached")
            return ledger.proof(tx, merkle.inclusion_runs(index, size))

    @get("/consistency", sync_to_thread=True)
    def consistency(old: Position, new: Position) -> list[bytes]:
        """The proof that the log of size `new` begins with that of size `old`."""
        with database.reading() as tx:
            if not 0 < old <= new <= ledger.size(tx):
                raise InputError("give sizes that the log has reached, with 0 < old ≤ new")
            return ledger.proof(tx, merkle.consistency_runs(old, new))

    routes = [checkpoint, entries, inclusion, consistency]
    return Router("/v1/ledger", route_handlers=routes, tags=["ledger"])
