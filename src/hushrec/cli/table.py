"""`hushrec table …`: protect, explore and predict from tables."""

from typer import Typer

commands = Typer(name="table", help="Protect, explore and predict from tables.")
