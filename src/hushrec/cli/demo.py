"""The main job from start to end, on a made-up library."""

import tempfile
from pathlib import Path
from typing import Annotated

from typer import Option

import hushrec
from hushrec.cli.lists import show_list
from hushrec.cli.terminal import say
from hushrec.cli.training import ONE_PROCESS, describe, show_evaluation
from hushrec.errors import InputError
from hushrec.registry import DEFAULT_MODE, MODES, SERVED_MODES, mode_named

_HISTORY = ["b1", "b2", "b206"]
_ASKERS = 16
_FILES = ("loans.csv", "books.csv", "books.hush")


def demo(
    mode: Annotated[str, Option(metavar="M", help=", ".join(MODES) + ".")] = DEFAULT_MODE,
    keep: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the sample files and the model here.")
    ] = None,
    serve: Annotated[bool, Option("--serve", help="Run a shop on real local servers.")] = False,
    port: Annotated[int, Option(metavar="P", min=1, max=65535, help="The site's port.")] = 8700,
) -> None:
    """Train on a made-up library, and show what comes out."""
    mode_named(mode)
    if serve:
        if mode not in SERVED_MODES or keep:
            raise InputError(
                "--serve runs any mode but exact, in a folder that it removes afterwards"
            )
        from hushrec.cli.trial import run_trial

        run_trial(mode, port)
        return
    if keep is None:
        with tempfile.TemporaryDirectory() as folder:
            _run(Path(folder), mode)
        say()
        say("Next: `hushrec demo --keep sample` keeps these files, or train on your own:")
        say("  hushrec train loans.csv --catalog books.csv -o books.hush")
        return
    if taken := [name for name in _FILES if (keep / name).exists()]:
        raise InputError(f"{keep / taken[0]}: this file exists already; give --keep a new folder")
    try:
        keep.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{keep}: cannot be made ({error.strerror}); choose another") from None
    if _run(keep, mode):
        say()
        say(f"Next: hushrec recommend {keep / _FILES[2]} {' '.join(_HISTORY)}")


def _run(folder: Path, mode: str) -> bool:
    """Say whether the mode makes a model."""
    from hushrec.data.sample import write_sample
    from hushrec.modes.mode import AnsweringMode

    loans, books, saved = (folder / name for name in _FILES)
    write_sample(loans, books)
    catalog, events = hushrec.read_catalog(books), hushrec.read_events(loans)
    say("A made-up library. " + describe(events.summary())[0])
    if isinstance(mode_named(mode), AnsweringMode):
        say(f"Both servers run here, and answer {_ASKERS} of the readers under encryption.")
        show_evaluation(hushrec.evaluate(events, catalog=catalog, mode=mode, askers=_ASKERS))
        return False
    say("Training. The first run also compiles some code, which takes a few seconds more.")
    hushrec.train(events, catalog=catalog, mode=mode).save(saved)
    model = hushrec.load(saved)
    say(str(model.guarantee))
    if model.guarantee.private:
        say(ONE_PROCESS)
    say()
    say("For a reader of " + "; ".join(catalog[item].title for item in _HISTORY) + ":")
    show_list(model, model.recommend(_HISTORY, n=8))
    say()
    say("How well each model finds a held-out fifth of the loans:")
    show_evaluation(hushrec.evaluate(events, catalog=catalog, mode=mode))
    return True
