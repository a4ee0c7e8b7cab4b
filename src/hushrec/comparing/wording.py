"""A comparison's table and notes, the same in the terminal and on the page."""

from collections.abc import Iterator

from hushrec.comparing.results import Comparison, Row
from hushrec.evaluation.intervals import Estimate
from hushrec.privacy.budget import Budget

WHO_SEES = {
    "popular": "A baseline: one list for everyone, from exact counts of the events.",
    "shares": "No server sees a history, unless two of the three nodes collude. Anyone sees noisy"
    " totals. ε covers all that they show of one person in a year.",
    "encrypted": "No server sees a history, unless the two collude. A member sees a noisy sum of"
    " neighbours. ε is for each answer, and whoever collects many answers can read a history.",
    "tokens": "The vendor sees each item with up to 16 earlier ones, and is trusted to keep only"
    " counts. No ε: someone with extra accounts can learn about others.",
    "consent": "The operator sees each history, by consent, and logs each use. Companies see none."
    " No ε: someone with extra accounts can learn about others.",
    "cohorts": "The operator sees each history, by consent. Anyone sees counts for groups of 20 or"
    " more. No ε: someone with extra accounts can learn about others.",
    "exact": "Whoever holds the events or the model can read histories. No ε.",
}
_TIMES = {
    "measured": "{}",
    "scaled up": "~{}",
    "an answer": "{} each",
    "an answer among fewer": ">{} each",
}


def name_of(kind: str, budget: Budget | None) -> str:
    if budget is None:
        return kind
    return f"{kind}, ε={budget.epsilon:g}" + ("/answer" if kind == "encrypted" else "")


def kind_of(row: Row) -> str:
    return row.name.partition(",")[0]


def figure(value: float) -> str:
    return f"{value:.3f}".replace("0.", ".", 1)


def with_margin(estimate: Estimate) -> str:
    return f"{figure(estimate.mean)}±{figure(estimate.margin)}"


def opening(found: Comparison) -> str:
    held = "About the latest fifth" if found.split == "time" else "A random fifth"
    return (
        f"{found.people:,} people and {found.items:,} items. {held} of each history is held"
        f" out. Every row is scored on the same {found.askers:,} people."
    )


def figures(found: Comparison) -> tuple[list[str], list[list[str]]]:
    header = ["mode", f"nDCG@{found.n}", f"recall@{found.n}", "short nDCG", "coverage", "seconds"]
    rows = [
        [
            row.name,
            *map(with_margin, (row.ndcg, row.recall, row.short_ndcg)),
            f"{row.coverage:.1%}",
            _TIMES[row.timing].format(f"{row.seconds:,.{int(row.seconds < 100)}f}"),
            *(map(_bytes, (row.bytes.sent, row.bytes.received)) if row.bytes else "––"),
        ]
        for row in found.rows
    ]
    rows += [[each.mode, "skipped", *[""] * 6] for each in found.skipped]
    return [*header, "sent", "received"], rows


def who_sees(found: Comparison) -> dict[str, str]:
    return {kind_of(row): row.who_sees for row in found.rows}


def notes(found: Comparison, timed_members: int, *, catalogued: bool) -> list[str]:
    first = {kind_of(row): row for row in found.rows}
    lines = [f"Skipped {each.mode}: {each.reason}." for each in found.skipped]
    lines.append(
        f"± gives a 95% interval. Short histories have at most {found.short_history:,} items, as"
        f" {found.short_askers:,} of the people scored do. Coverage is the share of the catalog in"
        " their lists. Seconds are to train, with every party in one process. Bytes are for a"
        f" person with {found.usual_history:,} items to contribute once and get a first list."
    )
    if found.askers < found.scorable:
        lines.append(
            f"To save time, {found.askers:,} of the {found.scorable:,} people with held-out items"
            " are scored, from the shortest histories to the longest."
        )
    if (fitted := first["exact"].people) < found.people:
        lines.append(
            f"To save time, the rows without an ε are fitted to a random {fitted:,} of the people."
            " With everyone they would likely do better: raise --seconds to see."
        )
    if "shares" in first:
        lines += _on_shares(first["shares"])
    if "encrypted" in first:
        fewer = timed_members < found.people
        lines.append(
            "The encrypted rows take the protocol's steps and noise, without its encryption, which"
            " does not change an answer. Their seconds are for one really encrypted answer"
            + (f" among only {timed_members:,} people, and grow with more." if fewer else ".")
        )
    if not catalogued:
        lines.append(
            "Item ids count as public, as in a site's catalog. With --catalog, titles and"
            " categories can help, and most of all where there is noise."
        )
    return [*lines, "These figures come from the events as they are, and are not private."]


def _on_shares(row: Row) -> Iterator[str]:
    if row.timing == "scaled up":
        yield (
            "To save time, the shares rows add most histories up in the clear, under the"
            " protocol's own noise. Their seconds are scaled up from the few that were shared."
        )
    if row.draws > 1:
        yield f"Each shares row is a mean of {row.draws} draws of the noise, and ± covers that too."
    else:
        yield "Each shares row is one draw of the noise, and ± does not cover how draws differ."


def _bytes(count: int) -> str:
    if count >= 999_500:
        return f"{count / 1e6:.1f} MB"
    return f"{count / 1e3:.{int(count < 9950)}f} kB"
