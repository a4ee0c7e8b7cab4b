"""Plain advice. One row counts as better than another only if their paired interval says so."""

import math
from collections.abc import Iterator, Sequence

from hushrec.comparing.contest import Entry
from hushrec.comparing.results import Comparison, Row
from hushrec.comparing.wording import figure, with_margin
from hushrec.evaluation.intervals import difference
from hushrec.privacy.budget import Budget

_FEWEST_ASKERS = 30
_NEARLY = 0.9  # of the best private gain: a smaller ε that keeps this much is the better buy
_LITTLE = 0.25  # of the exact model's gain
_TRUST = {
    "tokens": "If one vendor may see items as they are chosen",
    "consent": "If one operator may hold histories",
    "cohorts": "If one operator may hold histories",
}


def advise(found: Comparison, entries: Sequence[Entry]) -> list[str]:
    """`entries` has the scores of every row but the two baselines."""
    lines = _verdicts(found, entries)
    if found.rows[-1].people < found.people:
        lines.append(
            "The rows without an ε saw only a sample, so noise may cost more than it seems to here."
            " Raise --seconds before you decide."
        )
    return lines


def _verdicts(found: Comparison, entries: Sequence[Entry]) -> list[str]:
    if found.askers < _FEWEST_ASKERS:
        return [
            f"Only {found.askers} of the people could be scored: too few to tell modes apart."
            " Give more events" + (", or try --split random." if found.split == "time" else ".")
        ]
    best = max(found.rows[1:], key=lambda row: row.over_popular.low)
    exact, rows = found.rows[-1], found.rows[1:-1]
    if not _helps(best):
        return [
            "No mode clearly beats the popular list here, nor does the exact model, so privacy is"
            " not what holds lists back. Show popular items until you have more events."
            + (" A larger --seconds would score more people." * (found.askers < found.scorable))
        ]
    ceiling = exact if _helps(exact) else best
    shares = [row for row in rows if row.mode == "shares"]
    scores = {row.name: entry.ndcg for row, entry in zip(rows, entries, strict=True)}
    useful = [row for row in shares if _helps(row) and _may_matter(row, ceiling)]
    lines = [_too_few(row, useful, ceiling, found) for row in shares if row not in useful]
    if weak := [row for row in rows if row.mode == "encrypted" and not _helps(row)]:
        lines.append(
            f"At ε={weak[-1].epsilon:g} for each answer, the encrypted mode does not clearly beat"
            " popular items. Its noise is set against a fixed number of neighbours."
        )
    pick = _pick(useful)
    if pick:
        lines.append(
            f"Choose the shares mode at ε={pick.epsilon:g}, if three separate parties can each run"
            f" a node: {_keeps(pick, ceiling)}."
            + (" A larger ε adds little." if pick is not shares[-1] else "")
        )
    better = [
        row
        for row in rows
        if _helps(row) and (not pick or difference(scores[row.name], scores[pick.name]).low > 0)
    ]
    lines += _others(better, ceiling, "does better" if pick else "beats popular items")
    if not any(row.mode != "shares" for row in better) and len(rows) > len(shares):
        bar = "that" if pick else "popular items"
        lines.append(f"No other mode that was tried is clearly better than {bar}.")
    return lines or ["The exact model beats popular items. Compare a mode with it, by --mode."]


def _helps(row: Row) -> bool:
    return row.over_popular.low > 0


def _may_matter(row: Row, ceiling: Row) -> bool:
    return row.over_popular.high >= _LITTLE * ceiling.over_popular.mean


def _pick(useful: list[Row]) -> Row | None:
    most = max((row.over_popular.mean for row in useful), default=0)
    return next((row for row in useful if row.over_popular.mean >= _NEARLY * most), None)


def _too_few(row: Row, useful: list[Row], ceiling: Row, found: Comparison) -> str:
    gain = f"the gain in nDCG over popular items is {with_margin(row.over_popular)}"
    if found.askers < found.scorable and _may_matter(row, ceiling):
        return f"Too few were scored to judge ε={row.epsilon:g}: {gain}. Raise --seconds."
    if any(_sigma(each) > _sigma(row) for each in useful):
        return f"At ε={row.epsilon:g} {gain}, though a smaller ε works. So noise is not the cause."
    larger = [each for each in useful if _sigma(each) < _sigma(row)]
    line = f"You have too few people for ε={row.epsilon:g} in the shares mode: {gain}."
    if not larger:
        return line
    # What counts is the number of people for each unit of noise.
    needed = found.people * _sigma(row) / _sigma(larger[0])
    return (
        f"{line} With about {round(needed, 1 - int(math.log10(needed))):,.0f} people, its noise"
        f" would weigh as that of ε={larger[0].epsilon:g} does now."
    )


def _others(better: list[Row], ceiling: Row, verdict: str) -> Iterator[str]:
    """The best row for each kind of trust."""
    offered = set()
    for row in sorted(better, key=lambda row: -row.ndcg.mean):
        if row.mode == "encrypted" and row.mode not in offered:
            offered.add(row.mode)
            yield (
                f"With two servers, the encrypted mode reaches {figure(row.ndcg.mean)} at"
                f" ε={row.epsilon:g} for each answer. That is a far weaker promise than the same ε"
                " for a year, and each answer costs seconds."
            )
        elif (trust := _TRUST.get(row.mode)) and trust not in offered:
            offered.add(trust)
            yield (
                f"{trust}, the {row.mode} mode {verdict}: {_keeps(row, ceiling)}. It has no"
                " differential privacy."
            )


def _keeps(row: Row, ceiling: Row) -> str:
    reached = f"nDCG is {figure(row.ndcg.mean)}"
    if row.over_exact.high >= 0:
        return f"{reached}, and not clearly under the exact model's"
    if ceiling.mode != "exact":  # which then has no clear gain to keep a share of
        return reached
    share = row.over_popular.mean / ceiling.over_popular.mean
    return f"{reached}, which keeps {share:.0%} of the exact model's gain over popular items"


def _sigma(row: Row) -> float:
    return Budget(row.epsilon, row.delta).sigma() if row.epsilon and row.delta else 0
