"""`hushrec vendor …`: a site in the tokens mode, and the group that it synchronises with."""

from typer import Typer

commands = Typer(name="vendor", help="Run a site in the tokens mode, alone or in a group.")
