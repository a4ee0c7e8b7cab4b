"""The demo from an empty folder to an open shop. Leaving stops all that it started."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from hushrec.service.demo.backing import Backing
from hushrec.service.demo.shop import shop
from hushrec.service.demo.stage import Stage
from hushrec.site import api_keys
from hushrec.store.home import CARD, Home


class Demo(NamedTuple):
    site: Home
    pins: Path
    console_key: str
    commands: list[str]  # to try
    running: Callable[[], bool]


@contextmanager
def open_demo(mode: str, port: int, folder: Path, say: Callable[[str], None]) -> Iterator[Demo]:
    """Each mode has a module here, with its `WARNING` and a `set_up` that gives its backing."""
    own = import_module(f"hushrec.service.demo.{mode}")
    say(f"This is a trial. {own.WARNING}")
    with ExitStack() as stack:
        stage = Stage(stack, folder, port, say)
        backing: Backing = own.set_up(stage)
        home, front = stage.home, stage.front
        with stage.database.writing() as tx:
            console_key = api_keys.add(tx, "console", ["console"])
        front.shop = shop(home, own.WARNING, backing, stage.catalog, front.arrivals)
        pins = stage.trial.pins if stage.trial.pins.exists() else home.folder / CARD
        yield Demo(home, pins, console_key, backing.commands, stage.running)
