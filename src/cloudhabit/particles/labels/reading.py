"""Reading a folder of labels: pictures in class folders, and CSV files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from cloudhabit.core.files import files_under, list_files
from cloudhabit.core.spreadsheets import plain, read_spreadsheet
from cloudhabit.errors import InputError
from cloudhabit.particles.frames import Frame
from cloudhabit.particles.labels.decisions import DECISIONS_FILE, read_decisions
from cloudhabit.particles.probes.known import DEFAULT_PROBE
from cloudhabit.particles.sources import Part, read_file

SIMULATOR = "simulator"
HEADINGS = {"label": "habit", "class": "habit", "classification": "habit"}
HEADINGS |= {"path": "source", "file": "source", "filename": "source", "image": "source", "sheet": "source"}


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
    decided: bool = False  # on the labelling page
    votes: tuple[str, ...] = ()  # of several labellers


def read_labels(folder: Path, classes: Sequence[str]) -> list[Label]:
    labels: list[Label] = []
    listed: set[Path] = set()
    for path in files_under(folder):
        if path == folder / DECISIONS_FILE:
            labels += (
                Label(
                    f"{path.as_posix()}, {each.particle_id}",
                    DEFAULT_PROBE.class_named(each.habit, classes) or each.habit,
                    each.labelled_by,
                    particle_id=each.particle_id,
                    decided=True,
                )
                for each in read_decisions(path)
            )
        elif path.suffix.lower() == ".csv":
            labels += _from_csv(path, classes, listed)
    for path in list_files([folder]):
        if path.resolve() not in listed:
            labels += (_from_folder(part, folder, classes) for part in read_file(path))
    return labels


def _from_folder(part: Part, root: Path, classes: Sequence[str]) -> Label:
    frame = _only_frame(part)
    folders = PurePosixPath(part.source).relative_to(root.as_posix()).parts[:-1]
    if not folders:
        raise InputError(f"{part.source} has no label; move it into a class folder, or list it in a CSV file")
    habit = next(
        filter(None, (DEFAULT_PROBE.class_named(name, classes) for name in reversed(folders))), folders[-1]
    )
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
    return frames[0]


def _from_csv(path: Path, classes: Sequence[str], listed: set[Path]) -> Iterator[Label]:
    """Pictures that the file names, relative to itself, are added to `listed`."""
    try:
        sheet = read_spreadsheet(path.read_bytes(), _is_header, "'habit', and 'particle_id' or 'source'")
    except InputError as fault:
        raise InputError(f"{path}: {fault}") from None
    names = _names([plain(heading) for heading in sheet.header])
    for line, cells in sheet.rows:
        row = dict(zip(names, cells, strict=True))
        if not row["habit"]:  # a frame that is listed, but not labelled yet
            continue
        where, source = f"{path.as_posix()}, line {line}", row.get("source", "").replace("\\", "/")
        if not source and not row.get("particle_id"):
            raise InputError(f"{where} names neither a particle_id nor a source")
        frame = None
        if source and not row.get("particle_id") and (picture := path.parent / source).is_file():
            listed.add(picture.resolve())
            frame = _only_frame(next(read_file(picture)))
        habit = DEFAULT_PROBE.class_named(row["habit"], classes) or row["habit"]
        named = (DEFAULT_PROBE.class_named(vote, classes) for vote in row.get("votes", "").split(";"))
        split = plain(row.get("split", ""))
        particle_id = row.get("particle_id", "").lower()
        by, place = row.get("labelled_by", ""), _place(row, where)
        yield Label(
            where,
            habit,
            by,
            split,
            frame,
            particle_id,
            source,
            place,
            simulated=by == SIMULATOR,
            votes=tuple(filter(None, named)),
        )


def _names(headings: list[str]) -> list[str]:
    """Another name for a column counts only where our own is absent."""
    return [name if HEADINGS.get(name) in headings else HEADINGS.get(name, name) for name in headings]


def _is_header(headings: list[str]) -> bool:
    names = _names(headings)
    return "habit" in names and ("particle_id" in names or "source" in names)


def _place(row: dict[str, str], where: str) -> tuple[int, int] | None:
    if row.get("particle_id") or not (row.get("x") or row.get("y")):
        return None
    try:
        x, y = (int(float(row[name].replace(",", "."))) for name in "xy")
    except (KeyError, ValueError, OverflowError):
        raise InputError(f"{where}: x and y must both be numbers of pixels") from None
    return x, y
