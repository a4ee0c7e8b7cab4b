"""Finding columns by name, however the name is capitalised, spaced or accented."""

import unicodedata
from collections.abc import Collection, Mapping, Sequence

from hushrec.errors import InputError

Usual = Mapping[str, Sequence[str]]
"""For each role, the plain names of the columns that can play it, best first."""


def plain(name: str) -> str:
    """`Customer ID`, `customer_id` and `customerId` are all `customerid`."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


def words(text: str) -> tuple[str, ...]:
    """A list of names, written with spaces between them."""
    return tuple(text.split())


def expected_names(usual: Usual, chosen: Mapping[str, str | None]) -> set[str]:
    """The plain names by which a header row is known."""
    names = {name for names in usual.values() for name in names}
    return names | {plain(name) for name in chosen.values() if name}


def count_expected(row: Sequence[str], expected: Collection[str]) -> int:
    return len({name for cell in row if (name := plain(cell[:100])) in expected})


def header_row(rows: Sequence[Sequence[str]], expected: Collection[str]) -> int:
    """The row that names most expected columns, or else the first that is as wide as a table."""
    known = [count_expected(row, expected) for row in rows]
    if max(known, default=0) >= 2:
        return known.index(max(known))
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    return next((row for row, width in enumerate(widths) if 2 * width > max(widths)), 0)


def find_columns(
    source: str,
    header: Sequence[str],
    usual: Usual,
    chosen: Mapping[str, str | None],
    required: Collection[str],
) -> dict[str, int]:
    """Each role's place in `header`. A role that is chosen as "" has no column."""
    found = {
        role: place_of(source, header, name, f"--{role}-column")
        for role, name in chosen.items()
        if name
    }
    names = [plain(name) for name in header]
    free = {name for place, name in enumerate(names) if place not in found.values()}
    for role, candidates in usual.items():
        name = next((name for name in candidates if name in free), None)
        if name is not None and chosen.get(role) is None:
            found[role] = _only(source, header, [at for at, n in enumerate(names) if n == name])
            free.remove(name)
    if missing := [role for role in required if role not in found]:
        options = " and ".join(f"--{role}-column" for role in missing)
        raise InputError(
            f"{source}: found no {' or '.join(missing)} column among {_listed(header)}; "
            f"choose with {options}, or give --separator or --skip if that is not the header"
        )
    return {role: found[role] for role in usual if role in found}


def place_of(source: str, header: Sequence[str], name: str, option: str) -> int:
    """Where the column is that a user named with `option`."""
    exact = [place for place, held in enumerate(header) if held == name]
    alike = [place for place, held in enumerate(header) if plain(held) == plain(name) != ""]
    if not (exact or alike):
        raise InputError(
            f"{source}: there is no column {name!r}; give {option} one of {_listed(header)}"
        )
    return _only(source, header, exact or alike)


def _only(source: str, header: Sequence[str], places: Sequence[int]) -> int:
    if len(places) > 1:
        raise InputError(
            f"{source}: columns {places[0] + 1} and {places[1] + 1} are both called "
            f"{header[places[0]]!r}; rename or remove one"
        )
    return places[0]


def _listed(header: Sequence[str]) -> str:
    if not header:
        return "its 0 columns"
    # A file without a header has a person's row here, and a message must not repeat it.
    if any("@" in name or sum(map(str.isdigit, name)) * 2 >= len(name) > 0 for name in header):
        return f"the {len(header)} in its first row, which looks like data (add a header row)"
    return ", ".join(repr(name[:40]) for name in header[:30]) + (", ..." if header[30:] else "")
