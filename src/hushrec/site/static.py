"""A model's lists as static files, for a shop that runs no server."""

import hashlib
import tempfile
from pathlib import Path

import msgspec

from hushrec.errors import InputError
from hushrec.models.model import Model
from hushrec.progress import track
from hushrec.site.listing import listed

_OURS = {"index.json", "popular.json", "similar"}


def export(model: Model, folder: Path, n: int) -> int:
    """Write the files, or replace an earlier export. Return how many items have one."""
    if not model.guarantee.private:
        raise InputError("lists from an exact model can give histories away; export a private one")
    target = folder.resolve()
    try:
        if target.exists() and {path.name for path in target.iterdir()} not in (set(), _OURS):
            raise InputError(
                f"{folder}: this holds other files, which would be lost; name a new folder"
            )
        with tempfile.TemporaryDirectory(prefix=".hushrec-", dir=target.parent) as scratch:
            count = _write(model, Path(scratch, "new"), n)
            if target.exists():
                target.rename(Path(scratch, "old"))
            Path(scratch, "new").rename(target)
    except OSError as error:
        raise InputError(
            f"{folder}: cannot be written ({error.strerror}); choose another"
        ) from None
    return count


def _write(model: Model, folder: Path, n: int) -> int:
    """An id may hold any text, so its file is named by its hash."""
    (folder / "similar").mkdir(parents=True)
    index: dict[str, str] = {}
    for item in track([item for item in model.catalog if not item.hidden], "Writing lists"):
        name = f"similar/{hashlib.sha256(item.id.encode()).hexdigest()}.json"
        (folder / name).write_bytes(msgspec.json.encode(listed(model, model.similar(item.id, n))))
        index |= dict.fromkeys((item.id, *item.aliases), name)
    (folder / "popular.json").write_bytes(
        msgspec.json.encode(listed(model, model.recommend((), n)))
    )
    (folder / "index.json").write_bytes(msgspec.json.encode(index))
    return len(set(index.values()))
