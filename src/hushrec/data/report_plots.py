"""Small plots as inline SVG, for a `report_page`. Each tells its numbers to a screen reader too."""

from collections.abc import Sequence

from hushrec.data.report_page import Html, tag

_ROW = 20
_COLOURS = ("first", "second")


def histogram(title: str, counts: Sequence[int], low: str, high: str) -> Html:
    """Bars of equal width, from `low` to `high`."""
    width, top = 300 / len(counts), max(*counts, 1)
    heights = [max(90 * count / top, 1.5) if count else 0 for count in counts]  # a rare one shows
    shapes = [_box(at * width, 105 - h, width - 1, h, "first") for at, h in enumerate(heights)]
    shapes += [tag("line", x1=0, x2=300, y1=105.5, y2=105.5), _text(0, 10, f"tallest: {top:,}")]
    shapes += [_text(0, 120, low), _text(300, 120, high, "end")]
    return _figure(title, f"Counts from {low} to {high}: {list(counts)}", 300, 125, shapes)


def bars(
    title: str,
    rows: Sequence[tuple[str, Sequence[float], str]],
    *,
    legend: Sequence[str] = (),
    width: int = 560,
) -> Html:
    """Each row is a label, one or two lengths laid end to end, and a note.

    A negative length takes the second colour.
    """
    left, room = width * 0.4, width * 0.42
    longest = max((sum(map(abs, lengths)) for _, lengths, _ in rows), default=0) or 1
    shapes, top = [], _ROW if legend else 0
    for at, (name, colour) in enumerate(zip(legend, _COLOURS, strict=False)):
        shapes += [_box(left + 90 * at, 3, 10, 10, colour), _text(left + 90 * at + 14, 12, name)]
    for at, (label, lengths, note) in enumerate(rows):
        x, y = left, top + at * _ROW
        shapes.append(_text(x - 6, y + 13, _shortened(label, int(left / 6.2)), "end"))
        for length, colour in zip(lengths, _COLOURS, strict=False):
            size = room * abs(length) / longest
            shapes.append(_box(x, y + 2, size, _ROW - 5, "second" if length < 0 else colour))
            x += size
        shapes.append(_text(x + 5, y + 13, note))
    spoken = "; ".join(f"{label}: {note}" for label, _, note in rows) or "Nothing to show"
    return _figure(title, spoken, width, top + max(len(rows), 1) * _ROW, shapes)


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _box(x: float, y: float, width: float, height: float, colour: str) -> Html:
    sizes = {"x": x, "y": y, "width": width, "height": height}
    return tag("rect", class_=colour, **{name: round(size, 1) for name, size in sizes.items()})


def _text(x: float, y: float, text: str, anchor: str = "start") -> Html:
    return tag("text", text, x=round(x, 1), y=y, text_anchor=anchor)


def _figure(title: str, spoken: str, width: int, height: int, shapes: Sequence[Html]) -> Html:
    plot = tag("svg", *shapes, viewBox=f"0 0 {width} {height}", role="img", aria_label=spoken)
    return tag("figure", tag("figcaption", title), plot)
