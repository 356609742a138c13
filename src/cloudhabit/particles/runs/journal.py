"""A record of finished work, by which a run that was cut short carries on.

Rows are filed under a hash of the part's name and content, so a changed file is never mistaken for
done. The journal is scratch: deleting it costs only time.
"""

import hashlib
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from cloudhabit.errors import InputError
from cloudhabit.particles.rows import Outcome
from cloudhabit.particles.sources import Part

# Under an exclusive lock the write-ahead log needs no shared memory, which network disks lack.
SETUP = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS method (signature TEXT);
CREATE TABLE IF NOT EXISTS parts (key BLOB PRIMARY KEY, size INTEGER, rows BLOB);
"""


class _WaitingPart(NamedTuple):
    key: bytes
    name: str
    known: bool


@dataclass
class Journal:
    connection: sqlite3.Connection
    discarded: bool  # it held work that another model or other settings had done
    recalled: int = 0  # parts

    @property
    def is_empty(self) -> bool:
        return not self.connection.execute("SELECT 1 FROM parts LIMIT 1").fetchone()

    def recall(
        self, parts: Iterable[Part], work: Callable[[Iterable[Part]], Iterator[Outcome]]
    ) -> Iterator[Outcome]:
        """As `work(parts)`, which is given only the parts that are not on record."""
        waiting: deque[_WaitingPart] = deque()

        def unknown() -> Iterator[Part]:
            for part in parts:
                key = _key(part)
                known = bool(self.connection.execute("SELECT 1 FROM parts WHERE key = ?", (key,)).fetchone())
                waiting.append(_WaitingPart(key, part.name, known))
                if not known:
                    yield part

        for outcome in work(unknown()):
            while (entry := waiting.popleft()).known:
                yield self._read(entry)
            if outcome.rows is not None:
                record = (entry.key, len(outcome.rows), pa.compress(outcome.rows, "zstd", asbytes=True))
                self.connection.execute("INSERT OR REPLACE INTO parts VALUES (?, ?, ?)", record)
            yield outcome
        yield from map(self._read, waiting)

    def _read(self, entry: _WaitingPart) -> Outcome:
        self.recalled += 1
        query = "SELECT rows, size FROM parts WHERE key = ?"
        packed, size = self.connection.execute(query, (entry.key,)).fetchone()
        return Outcome(entry.name, pa.decompress(packed, size, "zstd", asbytes=True))


@contextmanager
def open_journal(path: Path, signature: str) -> Iterator[Journal]:
    """`signature` names all that decides a part's rows. A journal that stays empty leaves no file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=1, isolation_level=None)) as connection:
            connection.executescript(SETUP)
            journal = Journal(connection, _start(connection, signature))
            try:
                yield journal
            except InputError:
                if journal.is_empty:
                    connection.close()
                    path.unlink()
                raise
    except sqlite3.Error as error:
        remedy = {
            "SQLITE_BUSY": "Another run is writing the same output; wait for it, or choose another",
            "SQLITE_NOTADB": "Delete it, and run the same command again",
            "SQLITE_CORRUPT": "Delete it, and run the same command again",
        }.get(
            error.sqlite_errorname,
            "See that its disk has room and can be written; the same command carries on",
        )
        raise InputError(f"Cannot keep the run's journal, {path}: {error}. {remedy}.") from None


def _start(connection: sqlite3.Connection, signature: str) -> bool:
    """Whether earlier work had to go."""
    with connection:
        connection.execute("BEGIN EXCLUSIVE")
        if connection.execute("SELECT signature FROM method").fetchone() == (signature,):
            return False
        connection.execute("DELETE FROM method")
        connection.execute("INSERT INTO method VALUES (?)", (signature,))
        return connection.execute("DELETE FROM parts").rowcount > 0


def _key(part: Part) -> bytes:
    digest = hashlib.sha256(repr((part.source, part.page, part.campaign)).encode())
    if isinstance(part.content, bytes):
        digest.update(part.content)
    elif isinstance(part.content, list):
        for frame in part.content:
            digest.update(
                repr((frame.particle_id, frame.time, frame.opens_exposure, frame.flags)).encode()
                + frame.levels.tobytes()
            )
    else:
        digest.update(b"a fault, which is never recorded")
    return digest.digest()
