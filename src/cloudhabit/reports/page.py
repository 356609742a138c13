"""The shell of every offline page, and its parts. `page.css` lists the classes that a body can use."""

from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files

import pandas as pd

# The browser itself then refuses anything from another host.
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
MEDIA_TYPES = {"jpeg": "image/jpeg", "png": "image/png", "svg": "image/svg+xml"}


def page(title: str, body: str) -> str:
    """A whole document, headed by `title`, which is text. `body` is HTML, and can run no script."""
    style, script = (files(__package__).joinpath(name).read_text("utf-8") for name in ("page.css", "page.js"))
    policy = f"{POLICY}; script-src 'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{escape(title)}</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body><main>
<h1>{escape(title)}</h1>
{body}
</main><script>{script}</script></body>
</html>
"""


def html_table(frame: pd.DataFrame) -> str:
    """The columns without the index. All text is escaped, and columns of numbers are set flush right."""
    cells = [[_shown(value) for value in frame.iloc[:, k]] for k in range(frame.shape[1])]
    styles = [' class="number"' if _numeric(column) else "" for column in cells]

    def line(tag: str, texts: list[str]) -> str:
        pairs = zip(styles, texts, strict=True)
        return "<tr>" + "".join(f"<{tag}{style}>{escape(text)}</{tag}>" for style, text in pairs) + "</tr>"

    head = line("th", list(map(str, frame.columns)))
    body = "\n".join(line("td", list(row)) for row in zip(*cells, strict=True))
    return f'<div class="scroll"><table><thead>{head}</thead><tbody>{body}</tbody></table></div>'


def data_uri(data: bytes, kind: str) -> str:
    """A `jpeg`, `png` or `svg` as the address of an image."""
    return f"data:{MEDIA_TYPES[kind]};base64,{b64encode(data).decode()}"


def html_figure(svg: bytes, name: str, title: str, caption: str, numbers: pd.DataFrame | None = None) -> str:
    """A figure with buttons that save it as `name`.png or .svg, and with its numbers folded away below."""
    folded = "" if numbers is None else f"<details><summary>Numbers</summary>{html_table(numbers)}</details>"
    return (
        f'<figure data-name="{escape(name)}"><h3>{escape(title)}</h3>'
        f'<img alt="{escape(title)}" src="{data_uri(svg, "svg")}">'
        f'<figcaption>{escape(caption)} <button data-save="png">PNG</button> '
        f'<button data-save="svg">SVG</button></figcaption>{folded}</figure>'
    )


def paragraph(text: str, style: str = "") -> str:
    """`style` is `note`, `warning` or `good`."""
    return f'<p class="{style}">{escape(text)}</p>'


def _shown(value: object) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return f"{value:,}" if pd.api.types.is_integer(value) else str(value)


def _numeric(cells: list[str]) -> bool:
    return all(set(cell) <= set("0123456789,.%()–−-+e ") for cell in cells)
