"""`hushrec audit`."""

from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

import hushrec
from hushrec.cli.options import CatalogFile, EventsFile, Json, Reading, Training, grouped
from hushrec.cli.terminal import note, print_json, say, table
from hushrec.cli.training import describe

if TYPE_CHECKING:
    from hushrec.auditing.report import Audit
    from hushrec.evaluation.audit_figures import Finding

BROKEN_PROMISE = 3  # the exit code: 1 is an error, and 2 a wrong use of the command
_TESTS = {
    "difference": "Two releases",
    "took_part": "Who took part",
    "shaped_history": "Shaped history",
    "extra_accounts": "Extra accounts",
    "server": "One server",
    "rare_items": "Rare items",
}


@grouped
def audit(
    path: EventsFile,
    training: Training,
    catalog_file: CatalogFile,
    reading: Reading,
    seed: Annotated[int, Option(metavar="N", help="Picks the people, never the noise.")] = 0,
    json: Json = False,
) -> None:
    """Plant made-up people, and measure what a mode shows of them.

    The exit code is 3 if that is more than the mode promises.
    """
    catalog = catalog_file.read()
    events = reading.events(path, catalog)
    report = hushrec.audit(events, mode=training.mode, seed=seed, **training.options(catalog))
    if json:
        print_json(report)
    else:
        for line in describe(events.summary()):
            note(line)
        show_audit(report)
    if not report.within_promise:
        raise Exit(BROKEN_PROMISE)


def show_audit(report: "Audit") -> None:
    sample = report.sample
    say(f"The {report.mode} mode's promise: {report.promise}")
    say(
        f"Tried on {sample.people:,} of {sample.of_people:,} people and the {sample.items:,} most"
        f" popular of {sample.of_items:,} items, with made-up people planted among them."
    )
    say()
    rows = (_row(finding, report) for finding in report.findings)
    table(("test", "from", "found", "by popularity", "promise"), rows)
    say()
    say(f"Found: how much of a planted history of {sample.planted_length} items was recovered.")
    say("For who took part: how often they were told from someone who did not. 50% is chance.")
    say("Ranges are 95% intervals.")
    if report.epsilon_lower_bound is not None:
        say(
            f"ε is at least {report.epsilon_lower_bound:g}, with {report.confidence:.4%} confidence"
            f" from {report.observations:,} observations. The mode states ε={report.epsilon:.3g},"
            f" δ={report.delta:.2g}."
        )
    say(_verdict(report))


def _row(finding: "Finding", report: "Audit") -> tuple[str, ...]:
    promise = {"shares": "ε, as below", "encrypted": "ε for each answer"}.get(report.mode, "none")
    if finding.limit is not None:
        promise = f"at most {finding.limit:.0%}: {'kept' if finding.within_promise else 'BROKEN'}"
    figures = map(str, (finding.measured, finding.popularity))
    return _TESTS[finding.test], finding.how, *figures, promise


def _verdict(report: "Audit") -> str:
    if not report.within_promise:
        return (
            "BROKEN: this mode shows more than it promises. Do not rely on it until that is fixed."
        )
    if all(finding.limit is None for finding in report.findings):
        return "This mode promises nothing, so no figure can break a promise."
    return "Every figure stays within the promise. A cleverer test could still find more."
