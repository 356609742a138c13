"""CSV and xlsx files as people and spreadsheets save them."""

import csv
import io
import math
import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import charset_normalizer

from cloudhabit.core.archives import reporting_damage, zip_members
from cloudhabit.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
DELIMITERS = ",;\t"
MAX_TITLE_LINES = 30
BLANKS = {"", "-", "--", "na", "n/a", "#n/a", "#div/0!", "#num!", "#value!", "nan", "-nan", "null", "none"}
# A typeset minus, and the spaces and apostrophes that group digits.
TYPESET = str.maketrans("\u2212", "-", " \u00a0\u202f'\u2019")
DECIMAL = re.compile(r"[+-]?(?:[\d.,]*\d)?([.,])\d+(?:[eE][+-]?\d+)?")
GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+([^\d{mark}eE]\d*)?") for mark in ".,"}

IsHeader = Callable[[list[str]], bool]
Line = tuple[int, list[str]]


@dataclass(frozen=True)
class Spreadsheet:
    header: list[str]
    rows: list[Line]  # line number, and one stripped cell for each heading
    delimiter: str


def plain(heading: str) -> str:
    """A heading or class name, with its case and spacing evened out."""
    return re.sub(r"[\s_-]+", "_", heading.strip().lower())


def read_spreadsheet(data: bytes, is_header: IsHeader, wanted: str) -> Spreadsheet:
    """The rows below the first line whose `plain` cells satisfy `is_header`, which `wanted` describes."""
    text = _decoded(data)
    for delimiter in DELIMITERS:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        try:
            if sheet := _below_header(((reader.line_num, row) for row in reader), is_header, delimiter):
                return sheet
        except csv.Error as error:
            raise InputError(f"line {reader.line_num} is not CSV ({error})") from None
    raise InputError(f"found no header line with {wanted}")


def read_workbook(data: bytes, is_header: IsHeader, wanted: str) -> dict[str, Spreadsheet]:
    """As `read_spreadsheet`, for every worksheet of an xlsx file that has such a header."""
    import openpyxl

    sheets = {}
    try:
        with reporting_damage(), warnings.catch_warnings(action="ignore"):
            next(zip_members(io.BytesIO(data)), None)  # which checks its unpacked size
            for worksheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True):
                worksheet.reset_dimensions()  # some programs state them wrongly
                rows = (["" if cell is None else str(cell) for cell in row] for row in worksheet.values)
                if sheet := _below_header(enumerate(rows, 1), is_header, ","):
                    sheets[worksheet.title] = sheet
    except (KeyError, ValueError, SyntaxError) as error:
        raise InputError(f"it is no xlsx workbook, or a damaged one ({error}); save it again") from None
    if not sheets:
        raise InputError(f"no worksheet has a header line with {wanted}")
    return sheets


def _decoded(data: bytes) -> str:
    if (best := charset_normalizer.from_bytes(data, threshold=1.1, cp_isolation=ENCODINGS).best()) is None:
        raise InputError("the file is not text; save it as 'CSV UTF-8'")
    return str(best)


def _below_header(lines: Iterator[Line], is_header: IsHeader, delimiter: str) -> Spreadsheet | None:
    for _, cells in islice(lines, MAX_TITLE_LINES):
        if is_header([plain(cell) for cell in cells]):
            header, rows = _stripped(cells), [(line, _stripped(row)) for line, row in lines]
            return Spreadsheet(header, _squared(header, rows), delimiter)
    return None


def decimal_mark(sheet: Spreadsheet) -> str | None:
    """The mark of the first number that can be read in one way only. None if nothing tells."""
    for _, cells in sheet.rows:
        for cell in cells:
            match = DECIMAL.fullmatch(text := cell.translate(TYPESET))
            if match and text.count(match[1]) == 1 and not GROUPED[match[1]].fullmatch(text):
                return match[1]
    return "." if sheet.delimiter == "," else None


def number(cell: str, mark: str | None) -> float:
    """A cell's value, given the file's decimal mark. NaN for a blank."""
    text = cell.translate(TYPESET)
    if text.lower() in BLANKS:
        return math.nan
    if mark is None and any(grouped.fullmatch(text) for grouped in GROUPED.values()):
        raise InputError(f"'{cell}' could hold decimals or thousands; save it with another count of decimals")
    grouping = "." if mark == "," else ","
    if grouping in text and not GROUPED[grouping].fullmatch(text):
        raise InputError(f"'{cell}' is not a number with '{mark or '.'}' as its decimal mark; correct it")
    try:
        return float(text.replace(grouping, "").replace(",", "."))
    except ValueError:
        raise InputError(f"'{cell}' is not a number; correct it or leave the cell empty") from None


def _stripped(cells: list[str]) -> list[str]:
    stripped = [cell.strip() for cell in cells]
    while stripped and not stripped[-1]:
        stripped.pop()
    return stripped


def _squared(header: list[str], rows: list[Line]) -> list[Line]:
    """Drop empty rows and repeats of the header, and pad short rows."""
    for line, cells in rows:
        if len(cells) > len(header):
            raise InputError(f"line {line} has {len(cells)} cells, but the header has {len(header)}")
    return [
        (line, cells + [""] * (len(header) - len(cells))) for line, cells in rows if cells and cells != header
    ]
