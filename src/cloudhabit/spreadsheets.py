"""CSV files as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Callable
from dataclasses import dataclass

from cloudhabit.errors import InputError

DELIMITERS = ",;\t"
MAX_TITLE_LINES = 30


@dataclass(frozen=True)
class Spreadsheet:
    header: list[str]
    rows: list[tuple[int, list[str]]]  # line number, and one stripped cell for each heading
    delimiter: str


def plain(heading: str) -> str:
    """A heading or class name, with its case and spacing evened out."""
    return re.sub(r"[\s_-]+", "_", heading.strip().lower())


def read_spreadsheet(data: bytes, is_header: Callable[[list[str]], bool], wanted: str) -> Spreadsheet:
    """The rows below the first line whose `plain` cells satisfy `is_header`, which `wanted` describes."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("the file is not UTF-8 text; save it as 'CSV UTF-8'") from None
    for delimiter in DELIMITERS:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        try:
            for _, cells in zip(range(MAX_TITLE_LINES), reader, strict=False):
                if is_header([plain(cell) for cell in cells]):
                    header = _stripped(cells)
                    rows = [(reader.line_num, _stripped(row)) for row in reader]
                    return Spreadsheet(header, _squared(header, rows), delimiter)
        except csv.Error as error:
            raise InputError(f"line {reader.line_num} is not CSV ({error})") from None
    raise InputError(f"found no header line with {wanted}")


def _stripped(cells: list[str]) -> list[str]:
    stripped = [cell.strip() for cell in cells]
    while stripped and not stripped[-1]:
        stripped.pop()
    return stripped


def _squared(header: list[str], rows: list[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
    """Drop empty rows and repeats of the header, and pad short rows."""
    for line, cells in rows:
        if len(cells) > len(header):
            raise InputError(f"line {line} has {len(cells)} cells, but the header has {len(header)}")
    return [
        (line, cells + [""] * (len(header) - len(cells))) for line, cells in rows if cells and cells != header
    ]
