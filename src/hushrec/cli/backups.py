"""The commands that back a party up and restore it."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hushrec.cli.options import Folder, check_output
from hushrec.cli.parties import DatabaseUrl
from hushrec.cli.terminal import say


def backup(
    folder: Folder,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The file to write.")],
) -> None:
    """Copy a party's keys, settings and database to one file, without any shares."""
    from hushrec.store.backup import back_up
    from hushrec.store.home import Home

    home = Home(folder)
    check_output(output, *folder.iterdir())
    back_up(home, output)
    say(f"Wrote {output}. It holds the party's secret keys, so keep it secret.")


def restore(
    path: Annotated[Path, Argument(metavar="FILE", help="What `backup` wrote.")],
    folder: Annotated[Path, Argument(metavar="DIR", help="A new folder.")],
    database: DatabaseUrl = "",
    erasures: Annotated[
        Path | None, Option(metavar="FILE", help="The site's newest erasures.log.")
    ] = None,
    erasures_lost: Annotated[bool, Option("--erasures-lost", help="Do without it.")] = False,
) -> None:
    """Make a party again from a backup."""
    from hushrec.store import backup as backups

    home = backups.restore(path, folder, database, erasures or erasures_lost)
    if home.settings.holds_members:
        from hushrec.modes.consent import forgetting
        from hushrec.modes.consent.office import Office

        with closing(home.open_database()) as opened:
            forgetting.replay(Office(home, opened))
    say(f"Restored the {home.party.role} {home.party.name}. Next: hushrec serve {folder}")
