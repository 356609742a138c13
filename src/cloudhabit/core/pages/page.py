"""Rendering a page's Jinja template. All values are escaped; `page.css` lists the classes to use."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from cloudhabit.core.files import write_text

if TYPE_CHECKING:
    import pandas as pd

MEDIA_TYPES = {"jpeg": "image/jpeg", "png": "image/png", "svg": "image/svg+xml"}


def write_page(path: Path, template: str, **values: Any) -> None:
    """`template` is a path within the package. It extends core/pages/page.html, which needs a `title`."""
    write_text(path, _environment().get_template(template).render(values))


def data_uri(data: bytes, kind: str) -> str:
    """A `jpeg`, `png` or `svg` as the address of an image."""
    return f"data:{MEDIA_TYPES[kind]};base64,{b64encode(data).decode()}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("cloudhabit", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style, script = (files(__package__).joinpath(name).read_text("utf-8") for name in ("page.css", "page.js"))
    script_hash = b64encode(sha256(script.encode()).digest()).decode()
    environment.globals |= {"style": style, "script": script, "script_hash": script_hash}
    environment.filters |= {"data_uri": data_uri, "shown_columns": _shown_columns, "thousands": "{:,}".format}
    return environment


class _ShownColumn(NamedTuple):
    heading: str
    cells: list[str]
    numeric: bool


def _shown_columns(frame: pd.DataFrame) -> list[_ShownColumn]:
    columns = [
        (str(heading), ["" if empty else _shown(value) for value, empty in zip(own, own.isna(), strict=True)])
        for heading, own in frame.items()
    ]
    return [_ShownColumn(heading, cells, _numeric(cells)) for heading, cells in columns]


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return f"{value:,}" if isinstance(value, Integral) and not isinstance(value, bool) else str(value)


def _numeric(cells: list[str]) -> bool:
    return all(set(cell) <= set("0123456789,.%()–−-+e ") for cell in cells)
