"""What was done to a table, and what its receiver can and cannot learn from it."""

import msgspec


class Treated(msgspec.Struct, frozen=True):
    name: str
    treatment: str
    description: str
    epsilon: float | None  # for each cell; None where ε does not cover the column


class Protection(msgspec.Struct, frozen=True):
    """All but `for_owner` and `dropped` can go to the partner with the file."""

    rows: int
    columns: list[Treated]
    epsilon: float | None  # over all covered columns together
    per: str  # "person" or "row"
    max_rows: int | None
    key_fingerprint: str | None
    covered: list[str]
    pseudonymised: list[str]
    kept: list[str]
    statement: list[str]
    for_owner: dict[str, int]  # exact counts from the data, which ε does not cover
    dropped: list[str]
    version: int = 1


def statement(
    columns: list[Treated], epsilon: float, max_rows: int | None, person_shown: bool
) -> list[str]:
    """In sentences, what is promised and what is not."""
    covered = [column.name for column in columns if column.epsilon is not None]
    hashed, kept = (named(columns, treatment) for treatment in ("hash", "keep"))
    lines = _of_epsilon(covered, epsilon, max_rows) if covered else ["ε covers no column."]
    if hashed:
        lines.append(
            f"Only pseudonymised, and not covered by ε: {', '.join(hashed)}. Equal values have"
            " equal pseudonyms, here and in every file made with this key. Empty cells stay empty."
            " How often a pseudonym occurs can give its value away, and so can one row that the"
            " receiver knows or caused. Whoever has the key can test any guess."
        )
    if kept:
        lines.append(f"Not protected at all: {', '.join(kept)}.")
    if hashed or kept:
        lines.append(
            "Together these columns may single a person out, and may imply what the other columns"
            " hide. Treat the file as personal data."
        )
    shown = "The number of rows is exact, so ε does not hide that someone is in the table."
    if person_shown:
        limit = f", up to {max_rows:,}" if max_rows else ""
        shown += f" Each person's rows can be linked and counted{limit}."
    return [*lines, shown, "The rows are shuffled, so their order says nothing."]


def named(columns: list[Treated], treatment: str) -> list[str]:
    return [column.name for column in columns if column.treatment == treatment]


def _of_epsilon(covered: list[str], epsilon: float, max_rows: int | None) -> list[str]:
    whose = (
        f"for each person, over at most {max_rows:,} of their rows"
        if max_rows
        else f"for each row; a person with n rows has n × {epsilon:g}"
    )
    return [
        f"ε={epsilon:g} covers the values in {', '.join(covered)}, together, {whose}. It also hides"
        " which of those cells were empty or out of bounds.",
        "Each run draws new noise: for people who are in two files, the two ε add up.",
    ]
