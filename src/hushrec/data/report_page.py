"""A report as one HTML file that loads nothing and runs nothing.

Every function here escapes the text that it is given. Only `Html`, which they return, passes as is.
"""

from collections.abc import Iterable, Sequence
from html import escape

_STYLE = """
:root { color-scheme: light dark; --ink: #1c2330; --soft: #515c6e; --line: #d5dae3;
  --paper: #fff; --first: #23629e; --second: #c4590c }
@media (prefers-color-scheme: dark) { :root { --ink: #e6eaf1; --soft: #a9b3c4; --line: #3a4353;
  --paper: #151a22; --first: #6db1f0; --second: #f3a05f } }
body { font: 16px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper);
  margin: 0 }
main { max-width: 62rem; margin: auto; padding: 1rem 1.25rem 4rem; overflow-wrap: break-word }
h2 { margin-top: 2.5rem; border-bottom: 1px solid var(--line) }
p, li { max-width: 46rem }
.scroll { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
caption, figcaption { text-align: left; font-weight: 600; padding: .25rem 0 }
th, td { padding: .3rem 1.1rem .3rem 0; border-bottom: 1px solid var(--line); text-align: left }
th { color: var(--soft); font-size: .875rem }
.number { text-align: right; white-space: nowrap }
.gallery { display: grid; grid-template-columns: repeat(auto-fill, minmax(17rem, 1fr));
  gap: 1.5rem }
figure { margin: 1rem 0; max-width: 40rem; min-width: 0 }
svg { width: 100%; height: auto }
svg text { fill: var(--soft); font-size: 11px }
svg line { stroke: var(--soft) }
.first { fill: var(--first) } .second { fill: var(--second) }
"""


class Html(str):
    """Markup that is safe already."""

    __slots__ = ()


def tag(name: str, *content: str, **attributes: object) -> Html:
    """In an attribute's name, `_` stands for `-`, and is dropped at the end: class_, aria_label."""
    given = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
    )
    inner = "".join(part if isinstance(part, Html) else escape(part) for part in content)
    return Html(f"<{name}{given}>{inner}</{name}>")


def page(title: str, *content: str) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta http-equiv="Content-Security-Policy"'
        " content=\"default-src 'none'; style-src 'unsafe-inline'\">"
        f"{tag('title', title)}<style>{_STYLE}</style></head>"
        f"{tag('body', tag('main', tag('h1', title), *content))}</html>\n"
    )


def section(title: str, *content: str) -> Html:
    """Plain text becomes a paragraph."""
    parts = (part if isinstance(part, Html) else tag("p", part) for part in content)
    return tag("section", tag("h2", title), *parts)


def table(
    caption: str, header: Sequence[str], rows: Iterable[Sequence[str]], words: int = 1
) -> Html:
    """The first `words` columns hold words, and the rest numbers."""

    def line(name: str, cells: Sequence[str]) -> Html:
        kinds = ("words" if at < words else "number" for at in range(len(cells)))
        return tag("tr", *(tag(name, c, class_=k) for c, k in zip(cells, kinds, strict=True)))

    body = tag("tbody", *(line("td", row) for row in rows))
    whole = tag("table", tag("caption", caption), tag("thead", line("th", header)), body)
    return tag("div", whole, class_="scroll", tabindex=0, role="group", aria_label=caption)


def gallery(figures: Iterable[Html]) -> Html:
    return tag("div", *figures, class_="gallery")
