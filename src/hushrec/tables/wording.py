"""The tables and sentences that the terminal and the HTML pages both show."""

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hushrec.tables.loyalty import Loyalty
    from hushrec.tables.protection import Protection
    from hushrec.tables.results import Report

Grid = tuple[list[str], list[list[str]]]


def figure(value: float | None, form: str = ".3f") -> str:
    return "–" if value is None else format(value, form)


def results(report: "Report") -> Grid:
    header = ["table", "target", "model", "accuracy", "AUC", "log loss", "training accuracy"]
    rows = [
        [
            *(r.table, r.target, r.model),
            *map(figure, (r.held_out.accuracy, r.held_out.auc, r.held_out.log_loss)),
            figure(r.training.accuracy if r.training else None),
        ]
        for r in report.results
    ]
    first = int(report.results[0].table == "given")
    last = None if report.results[0].training else -1
    return header[first:last], [row[first:last] for row in rows]


def treatments(protection: "Protection") -> Grid:
    rows = [
        [c.name, c.treatment, c.description, figure(c.epsilon, ".3g")] for c in protection.columns
    ]
    return ["column", "treatment", "how", "ε a cell"], rows


def rules(loyalty: "Loyalty") -> Grid:
    rows = [[rule.text, f"{rule.probability:.0%}", f"{rule.customers:,}"] for rule in loyalty.rules]
    return ["rule", "come back", "learned from"], rows


def customers(loyalty: "Loyalty") -> tuple[list[str], list[list[object]]]:
    rows: list[list[object]] = [
        [
            customer.id,
            *(int(value) if value.is_integer() else value for value in customer.features.values()),
            round(customer.probability, 4),
            loyalty.rules[customer.rule].text,
        ]
        for customer in loyalty.customers
    ]
    return ["customer", *loyalty.customers[0].features, "probability", "rule"], rows


def outlook(loyalty: "Loyalty") -> list[str]:
    overall = loyalty.overall
    return [
        f"Of {overall.customers:,} customers on {_day(loyalty.as_of)}, expect {overall.loyal:,} to"
        f" come back within {loyalty.days} days, and {overall.leaving:,} to stay away.",
        f"The rules were learned from the {loyalty.window_days:,} days before"
        f" {_day(loyalty.cutoff)}, and count over as many. A season that is busier or quieter than"
        " the one after that date will shift the outcome.",
        f"On held-out fifths: AUC {figure(loyalty.auc)}, accuracy {loyalty.accuracy:.3f} and log"
        f" loss {loyalty.log_loss:.3f}, against {loyalty.constant.accuracy:.3f} and"
        f" {loyalty.constant.log_loss:.3f} for a constant guess. Probabilities were off by"
        f" {loyalty.calibration_error:.3f} on average.",
    ]


def _day(time: float) -> str:
    return (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=time)).date().isoformat()
