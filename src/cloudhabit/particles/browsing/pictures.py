"""Reading rows' frames again from their sources. An id hashes the content, so a changed file gives none."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import cv2
import numpy as np
import pandas as pd

from cloudhabit.errors import InputError
from cloudhabit.particles.arrays import files_in_memory
from cloudhabit.particles.probes.known import DEFAULT_PROBE, probe_of
from cloudhabit.particles.probes.probe import Probe
from cloudhabit.particles.sources import Part, file_of, read_bytes, read_stream
from cloudhabit.particles.tables.reading import ParticleTable

LOCATING = ("particle_id", "source", "page")
MOVED = "Work in the folder where the table was made, with the files in their places."

type Place = tuple[str, int]  # a source and its page, or 0


@dataclass(frozen=True)
class Sources:
    probe: Probe = DEFAULT_PROBE
    folders: Sequence[Path] = (Path(),)  # that a relative source may start from
    in_memory: Mapping[str, bytes] = field(default_factory=dict)

    @classmethod
    def of(cls, table: ParticleTable) -> Sources:
        """A table is mostly written in the folder that it was made from, or in one below."""
        folders = [Path(), *(table.path.absolute().parents[:2] if table.path else ())]
        return cls(probe_of(table.provenance), folders, files_in_memory(table.provenance))

    def frames(self, rows: pd.DataFrame) -> dict[str, np.ndarray]:
        """The grey levels of those that are found, by id."""
        return {name: levels for each in self.parts(rows) for name, levels in frames_in(*each).items()}

    def pictures(self, rows: pd.DataFrame) -> list[np.ndarray]:
        """One for each row, in their order."""
        found = self.frames(rows)
        if len(lost := rows[~rows["particle_id"].isin(found)]):
            raise InputError(
                f"{len(lost):,} frames cannot be read again, since {lost['source'].iloc[0]} has moved "
                f"or changed. {MOVED}"
            )
        return [found[name] for name in rows["particle_id"]]

    def parts(self, rows: pd.DataFrame) -> Iterator[tuple[Part, set[str]]]:
        """The parts that the rows name, with the ids in each. A file is read only as far as needed."""
        if "source" not in rows:
            raise InputError("The rows need their column `source`, to find their pictures")
        named = rows.reindex(columns=list(LOCATING)).fillna({"page": 0}).dropna()
        by_source: defaultdict[Place, set[str]] = defaultdict(set)
        for name, source, page in zip(*(named[column].tolist() for column in LOCATING), strict=True):
            by_source[source, page].add(name)
        files: defaultdict[tuple[str, Path | None], dict] = defaultdict(dict)
        for place, ids in by_source.items():
            if file := self.locate(place[0]):
                files[file][place] = ids
        for file, wanted in files.items():
            yield from _wanted_parts(self._read(*file), wanted)

    def locate(self, source: str) -> tuple[str, Path | None] | None:
        """The file that holds a source: its name as the table has it, and its path unless it is in memory."""
        names = [source, *map(str, PurePosixPath(source).parents)]
        if held := next((name for name in names if name in self.in_memory), None):
            return held, None
        for folder in self.folders:
            if file := file_of(str(folder / source)):
                return names[len((folder / source).parts) - len(file.parts)], file
        return None

    def is_quick(self, part: Part) -> bool:
        """Whether it is a file of its own, so that nothing need be read before it."""
        name, _ = self.locate(part.source) or ("", None)
        return name == part.source and isinstance(part.content, bytes) and not part.page

    def _read(self, name: str, path: Path | None) -> Iterator[Part]:
        if path is None:
            return read_bytes(name, self.in_memory[name], self.probe)
        return read_stream(lambda: path.open("rb"), Part(name, None, probe=self.probe))


def _wanted_parts(parts: Iterator[Part], wanted: dict[Place, set[str]]) -> Iterator[tuple[Part, set[str]]]:
    for part in parts:
        if ids := wanted.get(place := (part.source, part.page or 0)):
            # A raw file comes as many parts.
            own = (
                ids & {frame.particle_id for frame in part.content}
                if isinstance(part.content, list)
                else set(ids)
            )
            ids -= own
            yield from [(part, own)] if own else []
            if not ids:
                del wanted[place]
            if not wanted:
                return


def frames_in(part: Part, ids: set[str]) -> dict[str, np.ndarray]:
    try:
        frames = part.frames()
    except InputError:
        return {}  # the callers name what is missing
    # An editor drops a crop's note, and its name then tells its id.
    if len(frames) == 1 and (stem := PurePosixPath(part.source).stem) in ids:
        return {stem: frames[0].levels}
    return {frame.particle_id: frame.levels for frame in frames if frame.particle_id in ids}


def png_of(levels: np.ndarray) -> bytes:
    return cv2.imencode(".png", levels)[1].tobytes()
