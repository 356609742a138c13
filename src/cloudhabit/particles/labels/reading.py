"""Reading labels: pictures in class folders, and tables, loose or in archives."""

import logging
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path, PurePosixPath

from cloudhabit.core.archives import is_tar, is_zip, reporting_damage, tar_members, zip_members
from cloudhabit.core.files import files_under, is_clutter, is_companion, printable
from cloudhabit.core.spreadsheets import plain
from cloudhabit.errors import InputError
from cloudhabit.particles.frames import PARTICLE_ID, Frame
from cloudhabit.particles.labels.decisions import DECISIONS_FILE, clashes, read_decisions, standing
from cloudhabit.particles.labels.tables import Row, is_table, labelled_rows
from cloudhabit.particles.probes.known import DEFAULT_PROBE
from cloudhabit.particles.sources import HEAD_BYTES, Part, read_file

log = logging.getLogger(__name__)

SIMULATOR = "simulator"
NOTES = ("readme", "license")

Namer = Callable[[str], str | None]  # from a name as it was written to the class that it means


@dataclass(frozen=True)
class Label:
    where: str  # the file and line, for messages
    habit: str  # as it was written, if it is not a known class
    labelled_by: str = ""
    split: str = ""
    # A label carries its picture, or else points into the campaigns.
    frame: Frame | None = None
    particle_id: str = ""
    source: str = ""
    place: tuple[int, int] | None = None
    simulated: bool = False
    decided: bool = False  # on the page
    votes: tuple[str, ...] = ()  # of several labellers


def read_labels(path: Path, classes: Sequence[str], decided: bool = True) -> list[Label]:
    """The labels in a folder, an archive or one table; with those that were `decided` on the page."""
    named: Namer = cache(partial(DEFAULT_PROBE.class_named, classes=classes))
    root, files = (path, list(files_under(path))) if path.is_dir() else (path.parent, [path])
    pictures = {part.source: part for file in files for part in _pictures_in(file)}
    labels: list[Label] = []
    listed: set[str] = set()
    for file in files:
        if file == root / DECISIONS_FILE:
            labels += _decided(file, named) if decided else []
            continue
        for name, data in _tables_in(file):
            rows = list(labelled_rows(name, data, lambda text: bool(named(text))))
            if not rows:
                log.warning("%s holds no label yet", name)
            for where, row in rows:
                picture = _picture_named(row, name, pictures)
                listed |= {picture.source} if picture else set()
                labels.append(_from_row(where, row, picture, named))
    return labels + [
        _from_folder(part, root, named) for source, part in pictures.items() if source not in listed
    ]


def _is_table(name: str) -> bool:
    path = PurePosixPath(name)
    return (
        is_table(name) and path.stem.lower() not in NOTES and not path.name.startswith("~$")
    )  # Excel's lock


def _tables_in(file: Path) -> Iterator[tuple[str, bytes]]:
    name = printable(file)
    if is_table(name):
        yield from [(name, file.read_bytes())] if _is_table(name) else []
        return
    try:
        with reporting_damage(), file.open("rb") as opened:
            head = opened.read(HEAD_BYTES)
            for member in (
                zip_members(opened) if is_zip(head) else tar_members(opened) if is_tar(head) else ()
            ):
                if _is_table(member.name) and not is_clutter(PurePosixPath(member.name)):
                    yield f"{name}/{member.name}", member.open().read()
    except InputError as fault:
        raise InputError(f"{name}: {fault}") from None


def _pictures_in(file: Path) -> Iterator[Part]:
    if not is_table(file.name) and not is_companion(file):
        for part in read_file(file):
            if not any(map(is_table, PurePosixPath(part.source).parts[len(file.parts) :])):
                yield part


def _decided(file: Path, named: Namer) -> Iterator[Label]:
    frames = standing(read_decisions(file)).values()
    if clashing := sum(map(clashes, frames, strict=True)):
        log.warning(
            "Left out the clashing labels of %d frames; settle them with `cloudhabit label`", clashing
        )
    for each in (own[-1] for own in frames if not clashes(own)):
        where, habit = f"{file.as_posix()}, {each.particle_id}", named(each.habit) or each.habit
        yield Label(where, habit, each.labelled_by, particle_id=each.particle_id, decided=True)


def _from_folder(part: Part, root: Path, named: Namer) -> Label:
    frame = _only_frame(part)
    folders = PurePosixPath(part.source).relative_to(root.as_posix()).parts[:-1]
    if not folders:
        raise InputError(f"{part.source} has no label; move it into a class folder, or list it in a CSV file")
    habit = next(filter(None, map(named, reversed(folders))), folders[-1])
    return Label(part.source, habit, frame=frame, source=part.source)


def _only_frame(part: Part) -> Frame:
    try:
        frames = part.frames()
    except InputError as fault:
        raise InputError(f"{part.name}: {fault}") from None
    if len(frames) != 1 or not frames[0].loose:
        raise InputError(
            f"{part.name} is no single particle; move it to the campaigns and label its frames in a CSV"
        )
    # An editor drops a crop's note, and its name then tells its sheet.
    if not frames[0].sheet_end and re.fullmatch(PARTICLE_ID, stem := PurePosixPath(part.source).stem):
        return replace(frames[0], particle_id=stem)
    return frames[0]


def _picture_named(row: Row, table: str, pictures: Mapping[str, Part]) -> Part | None:
    """The picture of one particle that a row names by its path from the table."""
    if not row["source"] or row.get("particle_id"):
        return None
    path = posixpath.normpath(posixpath.join(posixpath.dirname(table), row["source"].replace("\\", "/")))
    if path in pictures or row.get("x") or not Path(path).is_file():
        return pictures.get(path)
    return next(read_file(Path(path)))


def _from_row(where: str, row: Row, picture: Part | None, named: Namer) -> Label:
    if not row["source"] and not row.get("particle_id"):
        raise InputError(f"{where} names neither a particle_id nor a source")
    return Label(
        where,
        named(row["habit"]) or row["habit"],
        by := row.get("labelled_by", ""),
        plain(row.get("split", "")),
        _only_frame(picture) if picture else None,
        row.get("particle_id", "").lower(),
        row["source"].replace("\\", "/"),
        _place(row, where),
        simulated=by == SIMULATOR,
        votes=tuple(filter(None, map(named, row.get("votes", "").split(";")))),
    )


def _place(row: Row, where: str) -> tuple[int, int] | None:
    if row.get("particle_id") or not (row.get("x") or row.get("y")):
        return None
    try:
        x, y = (int(float(row[name].replace(",", "."))) for name in "xy")
    except KeyError, ValueError, OverflowError:
        raise InputError(f"{where}: x and y must both be numbers of pixels") from None
    return x, y
