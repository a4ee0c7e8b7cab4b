"""A comparison as one HTML page, with a plot of quality against privacy."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

import numpy as np

from hushrec.comparing import wording
from hushrec.comparing.results import Comparison, Row
from hushrec.comparing.wording import kind_of
from hushrec.data.report_page import Html, page, section, table, tag

_LEFT, _TOP, _BOTTOM, _HEIGHT = 44, 44, 264, 292
_SLOT, _NARROWEST = 52, 2.6  # the width of a row's place, and the fewest places in a panel
_PANELS = {
    "a year": ("Shares", "ε for a year"),
    "each answer": ("Encrypted", "ε for each answer"),
    None: ("No differential privacy", "no ε, and in no order of privacy"),
}
Height = Callable[[float], float]


def as_html(found: Comparison) -> str:
    gains = [
        [row.name, wording.with_margin(row.over_popular), wording.with_margin(row.over_exact)]
        for row in found.rows[1:-1]
    ]
    return page(
        "Which mode fits these events",
        tag("p", wording.opening(found)),
        section("Quality against privacy", _plot(found)),
        section(
            "Figures",
            table("Every mode, on one split", *wording.figures(found)),
            table(
                "Differences in nDCG, person by person", ["mode", "to popular", "to exact"], gains
            ),
            _list(found.notes),
        ),
        section(
            "Who sees what",
            table("In each mode", ["mode", "who sees what"], wording.who_sees(found).items(), 2),
        ),
        section("Advice", _list(found.advice)),
    )


def _list(lines: Iterable[str]) -> Html:
    return tag("ul", *(tag("li", line) for line in lines))


def _plot(found: Comparison) -> Html:
    """Each kind of promise has a panel of its own, since they share no scale."""
    popular, *rows = found.rows
    highest = max(0.005, *(row.ndcg.high for row in found.rows))
    step = next(s * 10.0**k for k in range(-3, 1) for s in (1, 2, 5) if 6 * s * 10.0**k >= highest)
    ticks = step * np.arange(np.ceil(highest / step) + 1)

    def height(value: float) -> float:
        return round(float(_BOTTOM - (_BOTTOM - _TOP) * value / ticks[-1]), 1)

    shapes, left = [_text(_LEFT - 6, height(t) + 4, f"{t:.3g}", "end") for t in ticks], float(_LEFT)
    for promise, group in groupby(rows, lambda row: row.epsilon_for):
        own = list(group)
        width = _SLOT * max(len(own), _NARROWEST + (promise is None))
        shapes += _panel(own, _PANELS[promise], left, width, height)
        left += width
    shapes += [_line(_LEFT, height(t), left, height(t), opacity=0.2) for t in ticks]
    level = height(popular.ndcg.mean)
    shapes.append(_line(_LEFT, level, left, level, stroke_dasharray="5 4"))
    shapes.append(_text(left + 4, level + 4, "popular", "start"))
    spoken = "; ".join(f"{row.name}: {wording.with_margin(row.ndcg)}" for row in found.rows)
    size = {"viewBox": f"0 0 {left + 50} {_HEIGHT}", "style": "min-width: 34rem"}
    plot = tag("svg", *shapes, role="img", aria_label=spoken, **size)
    title = f"nDCG@{found.n}, with 95% intervals. Higher is better; a smaller ε is more private."
    frame = tag("div", plot, class_="scroll", tabindex=0, role="group", aria_label="The plot")
    return tag("figure", tag("figcaption", title), frame, style="max-width: 52rem")


def _panel(
    rows: list[Row], titles: tuple[str, str], left: float, width: float, height: Height
) -> Iterator[Html]:
    yield _line(left, 4, left, _BOTTOM)
    for top, title in zip((14, 28), titles, strict=True):
        yield _text(left + width / 2, top, title)
    for place, row in enumerate(rows):
        x, y = round(left + width * (place + 0.5) / len(rows), 1), height(row.ndcg.mean)
        yield _line(x, height(row.ndcg.low), x, height(row.ndcg.high), stroke_width=1.5)
        if row.epsilon is None:
            yield tag("rect", x=x - 3, y=y - 3, width=6, height=6, class_="second")
        else:
            yield tag("circle", cx=x, cy=y, r=3.5, class_="first")
        yield _text(x, _BOTTOM + 16, kind_of(row) if row.epsilon is None else f"ε={row.epsilon:g}")


def _line(x1: float, y1: float, x2: float, y2: float, **style: object) -> Html:
    return tag("line", x1=x1, y1=y1, x2=x2, y2=y2, **style)


def _text(x: float, y: float, text: str, anchor: str = "middle") -> Html:
    return tag("text", text, x=x, y=y, text_anchor=anchor)
