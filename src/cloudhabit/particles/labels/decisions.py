"""The labelling page's file: every decision in order, with who made it."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from cloudhabit.core.files import write_text
from cloudhabit.core.spreadsheets import plain, read_spreadsheet
from cloudhabit.errors import InputError

DECISIONS_FILE = "cloudhabit-decisions.csv"
FORMAT_VERSION = "1"


class Decision(NamedTuple):
    particle_id: str
    source: str
    habit: str
    labelled_by: str
    labelled_at: str
    decision_id: str
    format_version: str = FORMAT_VERSION


def read_decisions(path: Path) -> list[Decision]:
    if not path.exists():
        return []
    wanted = set(Decision._fields)
    try:
        sheet = read_spreadsheet(path.read_bytes(), wanted.issubset, ", ".join(Decision._fields))
    except InputError as fault:
        raise InputError(f"{path}: {fault}") from None
    names = [plain(heading) for heading in sheet.header]
    if others := set(names) - wanted - {""}:
        raise InputError(
            f"{path}: the labelling page would drop the column '{others.pop()}'; keep it elsewhere"
        )
    places = [names.index(name) for name in Decision._fields]
    decisions = [Decision(*(cells[place] for place in places)) for _, cells in sheet.rows]
    if any(each.format_version not in (FORMAT_VERSION, "") for each in decisions):
        raise InputError(f"{path} was written by a later release; upgrade cloudhabit")
    return [each for each in decisions if each.habit]


def write_decisions(path: Path, decisions: Iterable[Decision]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([Decision._fields, *decisions])
    write_text(path, text.getvalue())
