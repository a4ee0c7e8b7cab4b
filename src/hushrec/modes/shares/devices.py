"""Playing every person's device, for histories that are already in one place."""

from collections.abc import Iterator

from hushrec.crypto.streams import fresh_seeds
from hushrec.data.alignment import over
from hushrec.data.histories import Histories
from hushrec.errors import RefusedError
from hushrec.progress import track
from hushrec.protocols.shares.driver import Driver
from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.release import Release
from hushrec.protocols.shares.upload import Upload, batch_size, encode, split

_LABELS = {"census": "Counting items, in shares", "pairs": "Counting pairs, in shares"}


def uploads(notice: Notice, histories: Histories, tickets: list[bytes]) -> Iterator[list[Upload]]:
    """Each person's upload, in batches. One with none of the round's items contributes too."""
    interest = over(histories, notice.items)
    size = batch_size(notice)
    for start in track(range(0, len(tickets), size), _LABELS[notice.kind]):
        batch = slice(start, start + size)
        yield split(tickets[batch], encode(notice, tickets[batch], interest[batch]))


def run_round(driver: Driver, notice: Notice, histories: Histories) -> Release:
    driver.open(notice)
    for batch in uploads(notice, histories, fresh_seeds(len(histories.users))):
        if refusal := next(filter(None, driver.submit(notice.number, batch)), None):
            raise RefusedError(f"the nodes refused an upload: {refusal}")
    return driver.close(notice.number)[0].release
