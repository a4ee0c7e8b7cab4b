"""The commands that change a running site's catalog, and whose products it lists."""

from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from typer import Argument, Option, Typer

from hushrec.cli.options import Calling, CatalogReading, grouped
from hushrec.cli.terminal import note, say
from hushrec.errors import InputError

Items = Annotated[list[str], Argument(metavar="ITEM...")]
Company = Annotated[str | None, Option(metavar="NAME", help="Whose products, in consent mode.")]
catalog = Typer(name="catalog", help="Change a site's catalog.")


@catalog.command("import")
@grouped
def import_catalog(
    path: Annotated[Path, Argument(metavar="FILE")],
    calling: Calling,
    reading: CatalogReading,
    replace: Annotated[bool, Option("--replace", help="Remove all other items.")] = False,
    company: Company = None,
) -> None:
    """Add or update the items in a file."""
    body = {"items": reading.read_from(path).items}
    if company:
        if replace:
            raise InputError("a company's products cannot be replaced; hide those that are gone")
        listed = calling.connect()[0].call("PATCH", _catalog_path(company), body)["items"]
        say(f"Listed {listed:,} products.")
        return
    size = calling.connect()[0].call("PUT" if replace else "PATCH", "/v1/catalog", body)["items"]
    say(f"The catalog has {size:,} items. The model follows shortly, at no cost in budget.")


@catalog.command()
@grouped
def hide(
    items: Items,
    calling: Calling,
    undo: Annotated[bool, Option("--undo", help="Show them again.")] = False,
    company: Company = None,
) -> None:
    """Take items out of every list, at once."""
    calling.connect()[0].call(
        "POST", _catalog_path(company) + "/hide", {"items": items, "hidden": not undo}
    )
    say("Shown again." if undo else "Hidden.")


@grouped
def company(
    name: Annotated[str, Argument(metavar="NAME", help="Lower-case letters, digits and dashes.")],
    url: Annotated[str, Argument(metavar="URL", help="Its site; every link must lie on it.")],
    calling: Calling,
    points_a_list: Annotated[int | None, Option(metavar="N", help="At first, 1.")] = None,
    daily_cap: Annotated[int | None, Option(metavar="N", help="In points. At first, 1000.")] = None,
) -> None:
    """Register a company at a consent site and print its key, or change its price and cap."""
    terms = {"name": name, "site": url, "points_a_list": points_a_list, "daily_cap": daily_cap}
    terms = {term: value for term, value in terms.items() if value is not None}
    if key := calling.connect()[0].call("POST", "/v1/operator/companies", terms)["key"]:
        print(key)
    note("Give the company this key; it cannot be shown again." if key else "Changed its terms.")


def _catalog_path(company: str | None) -> str:
    return f"/v1/companies/{quote(company, '')}/products" if company else "/v1/catalog"
