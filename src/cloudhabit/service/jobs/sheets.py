"""A job's sheets in one file, so that any can be shown at once, however deep in an archive it lay.

A sheet is a picture file, a PDF's page, or a run of a raw file's frames laid side by side.
"""

import io
import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import numpy as np
import pyarrow as pa
from PIL import Image

from cloudhabit.core.files import remove_drafts, replacing
from cloudhabit.core.run_report import RunReport
from cloudhabit.particles.sources import Part
from cloudhabit.service.jobs.drawing import Box, montage
from cloudhabit.service.schemas import SheetEntry

# The file is a draft until it is whole, so it needs no journal.
SETUP = """
PRAGMA journal_mode = OFF;
CREATE TABLE pictures (part INTEGER PRIMARY KEY, name TEXT, boxes TEXT, size INTEGER, content BLOB);
CREATE TABLE sheets (number INTEGER PRIMARY KEY, part INTEGER, name TEXT, first_row INTEGER, frames INTEGER);
"""


@dataclass(frozen=True)
class KeptSheet:
    name: str
    first_row: int  # in the job's table
    frames: int
    content: bytes  # a picture file
    boxes: list[Box] | None  # of a montage; elsewhere the rows say where their frames are

    def levels(self, frame: int) -> np.ndarray:
        """One frame, as the model saw it."""
        if self.boxes is None:
            return Part(self.name, None, self.content).frames()[frame].levels
        x, y, width, height = self.boxes[frame]
        return np.asarray(Image.open(io.BytesIO(self.content)))[y : y + height, x : x + width]


@contextmanager
def keeping_sheets(parts: Iterable[Part], report: RunReport, path: Path) -> Iterator[Iterator[Part]]:
    """Yields the same parts, which are stored as they pass. Those that gave rows become the sheets."""
    remove_drafts(path)
    with replacing(path) as draft, closing(sqlite3.connect(draft)) as database:
        database.executescript(SETUP)
        yield _stored(parts, database)
        first_rows = list(accumulate(report.rows_by_part, initial=0))
        filled = [(part, frames) for part, frames in enumerate(report.rows_by_part) if frames]
        database.executemany(
            "INSERT INTO sheets SELECT ?, part, name, ?, ? FROM pictures WHERE part = ?",
            ((number, first_rows[part], frames, part) for number, (part, frames) in enumerate(filled)),
        )
        database.commit()


def _stored(parts: Iterable[Part], database: sqlite3.Connection) -> Iterator[Part]:
    raw_frames: Counter[str] = Counter()
    for number, part in enumerate(parts):
        name, content, boxes = part.name, part.content, None
        if isinstance(content, list):
            name += f", frames {raw_frames[name] + 1:,} to {raw_frames[name] + len(content):,}"
            raw_frames[part.name] += len(content)
            content, boxes = montage([frame.levels for frame in content])
        if isinstance(content, bytes):
            record = (number, name, json.dumps(boxes), len(content), pa.compress(content, "zstd", True))
            database.execute("INSERT INTO pictures VALUES (?, ?, ?, ?, ?)", record)
        yield part


def list_sheets(path: Path) -> list[SheetEntry]:
    found = _query(path, "SELECT name, frames FROM sheets ORDER BY number")
    return [SheetEntry(name=name, frames=frames) for name, frames in found]


def read_sheet(path: Path, number: int) -> KeptSheet | None:
    columns = "sheets.name, first_row, frames, content, size, boxes"
    found = _query(path, f"SELECT {columns} FROM sheets JOIN pictures USING (part) WHERE number = ?", number)
    if not found:
        return None
    name, first_row, frames, packed, size, boxes = found[0]
    return KeptSheet(name, first_row, frames, pa.decompress(packed, size, "zstd", True), json.loads(boxes))


def _query(path: Path, statement: str, *values: int) -> list[tuple]:
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
        return database.execute(statement, values).fetchall()
