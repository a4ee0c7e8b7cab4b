"""The HTML reports of `explore`, `protect` and `loyalty`."""

from hushrec.data.report_page import Html, gallery, page, section, table, tag
from hushrec.data.report_plots import bars, histogram
from hushrec.tables import wording
from hushrec.tables.exploring import KENDALL_ROWS, SHAPIRO_ROWS, Exploration
from hushrec.tables.loyalty import Loyalty
from hushrec.tables.protection import Protection
from hushrec.tables.wording import figure

Reported = Exploration | Protection | Loyalty
_SHOWN = 15


def as_html(report: Reported) -> str:
    """One page that needs no other file. It names no customer, and holds no owner's counts."""
    if isinstance(report, Exploration):
        intro = (
            f"{report.rows:,} rows. These figures are exact: keep this page as you keep the table."
        )
        parts = _shapes(report), _categories(report), _kendall(report), _granger(report)
        return page("A look at the table", tag("p", intro), *parts)
    return _protection(report) if isinstance(report, Protection) else _loyalty(report)


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def _p(value: float | None) -> str:
    return "<0.001" if value is not None and value < 0.001 else figure(value)


def _shapes(found: Exploration) -> Html:
    header = ["column", "empty", "mean", "σ", "beyond 3σ", "Shapiro-Wilk W", "p", "normal?"]
    rows = [
        [
            *(c.name, f"{c.empty:,}", _number(c.mean), _number(c.deviation)),
            f"{c.outliers:,} ({c.outliers / (found.rows - c.empty):.1%})",
            *(figure(c.shapiro_w), _p(c.shapiro_p)),
            "no test" if c.shapiro_p is None else "no" if c.shapiro_p < 0.05 else "may be",
        ]
        for c in found.numbers
    ]
    return section(
        "Numbers and their outliers",
        "A normal column has 0.3% of its values more than 3σ from the mean. In any other, they may"
        " be a long tail and no mistake. Shapiro-Wilk's W is near 1 for a normal column, and is"
        f" taken on at most {SHAPIRO_ROWS:,} random rows. Yes counts as 1, and no as 0.",
        table("Columns of numbers", header, rows),
        gallery(
            histogram(c.name, c.histogram, _number(c.lowest), _number(c.highest))
            for c in found.numbers
        ),
    )


def _categories(found: Exploration) -> Html:
    if not found.categories:
        return Html()
    rows = [[c.name, f"{c.empty:,}", f"{c.distinct:,}"] for c in found.categories]
    return section(
        "Categories",
        table("Other columns", ["column", "empty", "different values"], rows),
        gallery(
            bars(c.name, [(value, [n], f"{n:,}") for value, n in c.commonest.items()], width=300)
            for c in found.categories
            if c.commonest
        ),
    )


def _kendall(found: Exploration) -> Html:
    pairs = [(c.first, c.second, c.tau, c.p) for c in found.kendall if c.tau is not None]
    plots = []
    for target in found.targets:
        own = [(b if a == target else a, tau) for a, b, tau, _ in pairs if target in (a, b)]
        plots.append(bars(f"τ with {target}", [(n, [t], f"{t:+.3f}") for n, t in own[:_SHOWN]]))
    strongest = [(f"{a} and {b}", [tau], f"{tau:+.3f}") for a, b, tau, _ in pairs[:_SHOWN]]
    rows = [[a, b, f"{tau:+.3f}", _p(p)] for a, b, tau, p in pairs[:_SHOWN]]
    return section(
        "What goes together: Kendall's τ-b",
        "τ is 1 where two columns rise together, −1 where one falls as the other rises, and near 0"
        f" where neither holds. It is taken on at most {KENDALL_ROWS:,} random rows, and a constant"
        " column has none.",
        *(plots or [bars("τ of the strongest pairs", strongest)]),
        table("The strongest pairs", ["column", "with", "τ", "p"], rows, 2),
    )


def _granger(found: Exploration) -> Html:
    level = 0.05 / max(len(found.granger), 1)
    rows = [
        [g.cause, g.effect, figure(g.f, ",.2f"), _p(g.p), _helps(g.p, level)] for g in found.granger
    ]
    order = (
        f"Rows are in the order of {found.time}."
        if found.time
        else "Rows are in the file's order. Unless that is the order of time, the test means"
        " nothing: give --time. A protected file is always shuffled."
    )
    return section(
        "What comes first: Granger's test",
        f"Do one column's last {found.lags} rows help to predict another, beyond its own? That is"
        " no proof of a cause, and a shared trend can fake it. As there are several tests, yes"
        f" needs p under {level:.2g}. {order}",
        table("Pairs tested", ["earlier", "later", "F", "p", "helps?"], rows, 2),
    )


def _helps(p: float | None, level: float) -> str:
    return "no test" if p is None else "yes" if p < level else "not shown"


def _protection(protection: Protection) -> str:
    key = protection.key_fingerprint
    return page(
        "How this table is protected",
        tag(
            "p", f"{protection.rows:,} rows.", f" Its key has the fingerprint {key}." if key else ""
        ),
        table("Columns", *wording.treatments(protection), 3),
        section("What it shows and hides", *protection.statement),
    )


def _loyalty(loyalty: Loyalty) -> str:
    charts = (
        bars(
            f"Customers by {name.replace('_', ' ')}",
            [(b.label, [b.loyal, b.leaving], f"{b.loyal:,} of {b.customers:,}") for b in groups],
            legend=("loyal", "leaving"),
        )
        for name, groups in loyalty.chart.items()
    )
    rows = [
        [f"{c.predicted:.0%}", f"{c.returned:.0%}", f"{c.customers:,}"] for c in loyalty.calibration
    ]
    return page(
        "Who will come back",
        *(tag("p", line) for line in wording.outlook(loyalty)),
        section("Loyal and leaving", *charts),
        section("The rules", table("The most loyal first", *wording.rules(loyalty))),
        section(
            "Can the probabilities be trusted?",
            table("Held-out customers", ["predicted", "came back", "customers"], rows, 0),
        ),
    )
