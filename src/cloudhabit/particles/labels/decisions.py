"""The file of labels that were given on the page: every decision in order, with who made it and how."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from cloudhabit.core.spreadsheets import plain, read_spreadsheet
from cloudhabit.core.tables.text import unguarded, write_cells
from cloudhabit.errors import InputError

DECISIONS_FILE = "cloudhabit-decisions.csv"
FORMAT_VERSION = "2"


class Decision(NamedTuple):
    particle_id: str
    source: str
    habit: str
    labelled_by: str
    labelled_at: str
    decision_id: str  # the labels that one action gave share it
    format_version: str = FORMAT_VERSION
    # Format 1 has none of these.
    method: str = ""  # `chosen`, `accepted`, `bulk` or `bulk_accepted`
    reviewed: str = ""  # `yes` if it was given to settle a dispute or a clash
    parent: str = ""  # the class that `habit` was split from


NEEDED = set(Decision._fields[:7])


def read_decisions(path: Path) -> list[Decision]:
    if not path.exists():
        return []
    try:
        sheet = read_spreadsheet(path.read_bytes(), NEEDED.issubset, ", ".join(sorted(NEEDED)))
    except InputError as fault:
        raise InputError(f"{path}: {fault}") from None
    names = [plain(heading) for heading in sheet.header]
    rows = [dict(zip(names, map(unguarded, cells, strict=True), strict=True)) for _, cells in sheet.rows]
    if any(row["format_version"] not in ("", "1", FORMAT_VERSION) for row in rows):
        raise InputError(f"{path} was written by a later release; upgrade cloudhabit")
    if others := set(names) - {*Decision._fields, ""}:
        raise InputError(f"{path}: the page would drop the column '{others.pop()}'; keep it elsewhere")
    return [Decision(*(row.get(name, "") for name in Decision._fields)) for row in rows if row["habit"]]


def write_decisions(path: Path, decisions: Sequence[Decision]) -> None:
    columns = {
        name: pa.array([each[at] for each in decisions], pa.string())
        for at, name in enumerate(Decision._fields)
    }
    write_cells(pa.table(columns), path)


def standing(decisions: Iterable[Decision]) -> dict[str, list[Decision]]:
    """Each person's last decision on each frame, the latest last. If they differ, they clash.

    A review sets aside all that came before it, and so does any decision of format 1.
    """
    found: dict[str, list[Decision]] = {}
    for each in decisions:
        earlier = (
            found.get(each.particle_id, [])
            if each.format_version == FORMAT_VERSION and not each.reviewed
            else []
        )
        found[each.particle_id] = [
            *(other for other in earlier if other.labelled_by != each.labelled_by),
            each,
        ]
    return found


def clashes(decisions: Iterable[Decision]) -> bool:
    return len({plain(each.habit) for each in decisions}) > 1


def parents_of(decisions: Iterable[Decision]) -> dict[str, str]:
    """The parent of each class that was given, or "" if it has none."""
    return {each.habit: each.parent for each in decisions if each.format_version == FORMAT_VERSION}
