"""Tables of labels, in any of the forms that people save, and which of their columns is the label."""

import io
import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

import pyarrow as pa
import pyarrow.parquet as pq

from cloudhabit.core.spreadsheets import Spreadsheet, plain, read_spreadsheet, read_workbook
from cloudhabit.errors import InputError

TEXTS, WORKBOOKS = (".csv", ".tsv", ".tab", ".txt"), (".xlsx", ".xlsm")
SUFFIXES = (*TEXTS, *WORKBOOKS, ".parquet", ".xls", ".ods", ".numbers")
LABEL_HEADINGS = ("label", "correction", "class", "classification")
SOURCE_HEADINGS = ("source", "path", "file", "filename", "file_name", "image", "sheet")
# In a heading such as `true_habit` or `my_label`.
PERSONS_WORDS = re.compile(r"(^|_)(labels?|class|correct\w*|fix\w*|true|truth|manual|my|mine|new|user)(_|$)")
MODELS_WORDS = re.compile(r"model|predict|suggest")
WANTED = "'habit' or 'label', and 'particle_id' or 'source'"

Row = dict[str, str]


def is_table(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in SUFFIXES


def labelled_rows(name: str, data: bytes, is_class: Callable[[str], bool]) -> Iterator[tuple[str, Row]]:
    """Where each label stands, and its row, with the label under `habit` and any file under `source`."""
    try:
        for place, sheet in _sheets(name, data).items():
            headings = [plain(heading) for heading in sheet.header]
            if _has_probabilities(headings, is_class) and "habit" not in headings:  # as COCPIT writes them
                headings = ["habit" if each == "classification" else each for each in headings]
            lines = {line: dict(zip(headings, cells, strict=True)) for line, cells in sheet.rows}
            source = next((each for each in SOURCE_HEADINGS if each in headings), "source")
            labels = _labels(headings, list(lines.values()), is_class)
            for (line, row), label in zip(lines.items(), labels, strict=True):
                if label:  # a frame may be listed, and not labelled yet
                    yield f"{name}, {place} {line}", row | {"habit": label, "source": row.get(source, "")}
    except InputError as fault:
        raise InputError(f"{name}: {fault}") from None


def _sheets(name: str, data: bytes) -> dict[str, Spreadsheet]:
    suffix = PurePosixPath(name).suffix.lower()
    if suffix in TEXTS:
        return {"line": read_spreadsheet(data, _is_header, WANTED)}
    if suffix in WORKBOOKS:
        return {f"'{title}', row": each for title, each in read_workbook(data, _is_header, WANTED).items()}
    if suffix != ".parquet":
        raise InputError(f"{suffix} files are not read; save it as xlsx or CSV")
    try:
        text = pq.read_table(io.BytesIO(data)).to_pandas().to_csv(index=False)
    except pa.ArrowException as error:
        raise InputError(f"it is damaged ({error}); save it again") from None
    return {"row": read_spreadsheet(text.encode(), _is_header, WANTED)}


def _is_header(headings: list[str]) -> bool:
    has_labels = any(
        each == "habit" or each in LABEL_HEADINGS or PERSONS_WORDS.search(each) for each in headings
    )
    return has_labels and not {"particle_id", *SOURCE_HEADINGS}.isdisjoint(headings)


def _labels(headings: list[str], rows: list[Row], is_class: Callable[[str], bool]) -> list[str]:
    """One for each row, empty where it has none. A model's own answers are never labels."""
    answered = _has_answers(headings, rows, is_class)
    own = [each for each in dict.fromkeys(headings) if _is_persons(each, rows, is_class, answered)]
    if len(own) > 1:
        raise InputError(f"the labels could be in '{own[0]}' or in '{own[1]}'; delete one of these columns")
    if named := own or [
        each for each in LABEL_HEADINGS if each in headings and (answered or "habit" not in headings)
    ]:
        if headings.count(named[0]) > 1:
            raise InputError(f"two columns are headed '{named[0]}'; delete one")
        return [row[named[0]] for row in rows]
    if "habit" not in headings:
        raise InputError(f"found no header line with {WANTED}")
    if not answered:
        return [row["habit"] for row in rows]
    if not any(row.get("labelled_by") for row in rows):
        raise InputError(
            "its habits are a model's answers, which must not become labels. Put your own in a "
            "column named `label`, or your name under `labelled_by` in each row that you have checked"
        )
    return [row["habit"] if row["labelled_by"] else "" for row in rows]


def _is_persons(heading: str, rows: list[Row], is_class: Callable[[str], bool], answered: bool) -> bool:
    """Whether a column holds someone's own labels. Beside a model's answers, it may have any name."""
    if heading in ("habit", "votes") or MODELS_WORDS.search(heading):
        return False
    cells = [row[heading] for row in rows if row[heading]]
    if heading in LABEL_HEADINGS:
        return any(map(is_class, set(cells)))
    named = answered or heading.endswith("classification") or PERSONS_WORDS.search(heading)
    return bool(named) and 2 * sum(map(is_class, cells)) > len(cells)


def _has_answers(headings: list[str], rows: list[Row], is_class: Callable[[str], bool]) -> bool:
    """Whether `classify` wrote the table. A person's confidence has fewer decimals than a model's."""
    return (
        _has_probabilities(headings, is_class)
        or any(re.search(r":[0-9a-f]{8}", row.get("model", "")) for row in rows)
        or any(re.search(r"[.,]\d{3}", row.get("confidence", "")) for row in rows)
    )


def _has_probabilities(headings: list[str], is_class: Callable[[str], bool]) -> bool:
    found = (re.fullmatch(r"p_(.+)|(.+)_\[%\]", each) for each in headings)
    return any(match and is_class(match[1] or match[2]) for match in found)
