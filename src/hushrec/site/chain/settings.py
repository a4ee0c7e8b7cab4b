"""chain.json: a party's chain, its key there, and its contract."""

from typing import Annotated

import msgspec

from hushrec.store.documents import read_document, write_document
from hushrec.store.home import CHAIN, Home

Positive = Annotated[float, msgspec.Meta(gt=0)]


class ChainSettings(
    msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field="file", tag="chain 1"
):
    url: str
    chain_id: int
    key: Annotated[str, msgspec.Meta(pattern=r"\A0x[0-9a-f]{64}\Z")]
    contract: str = ""  # none until the key has been funded
    interval: Positive = 600  # seconds between checkpoints
    patience: Positive = 180  # seconds that a transaction may wait for a block
    max_gwei: Positive = 100  # the highest gas price to offer

    def __repr__(self) -> str:
        return "<chain settings>"

    @classmethod
    def read(cls, home: Home) -> "ChainSettings":
        wanted = "the file that `hushrec ledger anchor` wrote"
        settings: ChainSettings = read_document(home.folder / CHAIN, cls, wanted)
        return settings

    def write(self, home: Home) -> None:
        write_document(home.folder / CHAIN, self)
