"""Reading the public collections as they come. To add one with masks, give it a line in `MASKED`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path, PurePath

import cv2
import numpy as np

from cloudhabit.core.archives import reporting_damage, zip_members
from cloudhabit.core.files import files_under, is_clutter, is_companion, list_files
from cloudhabit.core.spreadsheets import plain, read_spreadsheet
from cloudhabit.errors import InputError
from cloudhabit.sky.cover import MASK_VALUES, NOT_SKY, SKY, THICK, THIN
from cloudhabit.sky.photos import Photo, read_photo

CLOUD, UNKNOWN = 4, 5  # beyond the cover's classes: thin or thick; no truth
TSI_HOURS_FROM_UTC = -6  # ARM's Southern Great Plains site, where an evening lies in the next UTC day
SUN_DOT_PX = 33


@dataclass(frozen=True)
class Sample:
    collection: str
    name: str
    photo: Photo
    label: str = ""
    truth: np.ndarray | None = None  # each pixel's class, CLOUD or UNKNOWN
    day: str = ""

    @property
    def id(self) -> str:
        return f"{self.collection}/{self.name}"


def _by_value(values: dict[int, int], mask: Photo) -> np.ndarray:
    grey = mask.pixels[..., 0]
    classes = np.full(256, UNKNOWN, np.uint8)
    classes[list(values)] = list(values.values())
    if np.mean(classes[grey] == UNKNOWN) > 0.1:  # a few come from reducing a large mask
        raise InputError(f"a mask here has only the values {', '.join(map(str, sorted(values)))}")
    return classes[grey]


def _own_truth(mask: Photo) -> np.ndarray:
    return _by_value({int(value): place for place, value in enumerate(MASK_VALUES)}, mask)


def _tsi_truth(mask: Photo) -> np.ndarray:
    colours = {(0, 0, 255): SKY, (192, 192, 192): THIN, (255, 255, 255): THICK}
    truth = np.select(
        [(mask.pixels == each).all(axis=2) for each in colours], list(colours.values()), UNKNOWN
    )
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (SUN_DOT_PX, SUN_DOT_PX))
    without_dot = cv2.morphologyEx(mask.pixels.max(axis=2), cv2.MORPH_OPEN, disc)
    return np.where(without_dot > 0, truth, NOT_SKY).astype(np.uint8)


MASKED: dict[str, Callable[[Photo], np.ndarray]] = {
    "hyta": _own_truth,
    "wsiseg": lambda mask: _by_value({100: SKY, 255: CLOUD, 0: NOT_SKY}, mask),
    "tsi": _tsi_truth,
    "own": _own_truth,
}
LABELLERS = {
    "ccsn": "Zhang, Liu, Zhang and Song 2018 (CCSN)",
    "hyta": "Dev, Lee and Winkler 2015 (HYTA)",
    "wsiseg": "Xie et al. 2020 (WSISEG)",
    "tsi": "the ARM Total Sky Imager's algorithm",
    "swimcat": "Dev, Lee and Winkler 2015 (SWIMCAT)",
    "own": "this workspace's users",
    "horizons": "model-labelled, on CCSN's photos",
    "generated": "the simulator",
}


def read_masked(data: Path, collection: str) -> Iterator[Sample]:
    """`images/` and `masks/`, paired by their stems. An absent collection is an empty one."""
    if not (folder := data / collection).is_dir():
        return
    masks = {file.stem.removesuffix("_3GT"): file for file in list_files([folder / "masks"])}
    for file in list_files([folder / "images"]):
        if file.stem not in masks:
            raise InputError(f"{file} has no mask; add {folder / 'masks' / file.stem}.png")
        photo, mask = (_photo(each.read_bytes(), each) for each in (file, masks[file.stem]))
        try:
            if mask.size != photo.size:
                raise InputError(f"its size is {mask.size}, and its photo's {photo.size}")
            truth = MASKED[collection](mask)
        except InputError as fault:
            raise InputError(f"{masks[file.stem]}: {fault}") from None
        shift = timedelta(hours=TSI_HOURS_FROM_UTC if collection == "tsi" else 0)
        yield Sample(
            collection, file.stem, photo, truth=truth, day=f"{photo.time + shift:%F}" if photo.time else ""
        )


def read_labelled(data: Path, collection: str) -> Iterator[Sample]:
    """One folder for each class, zipped or not. SWIMCAT's tables give its photos' dates."""
    files = dict(_files(data / collection))
    days: dict[str, str] = {}
    for path, content in files.items():
        if path.name.endswith("_info.csv"):
            days |= _dates(content, path)
    for path, content in sorted(files.items()):
        if not is_companion(path):
            label = next((part for part in path.parts[-2::-1] if part != "images"), "")
            yield Sample(
                collection, path.as_posix(), _photo(content, path), label, day=days.get(path.stem, "")
            )


def _dates(content: bytes, path: PurePath) -> dict[str, str]:
    try:
        sheet = read_spreadsheet(content, lambda cells: {"file", "date"} <= set(cells), "File and Date")
    except InputError as fault:
        raise InputError(f"{path}: {fault}") from None
    file, date = (list(map(plain, sheet.header)).index(name) for name in ("file", "date"))
    return {cells[file]: cells[date] for _, cells in sheet.rows}


def _files(folder: Path) -> Iterator[tuple[PurePath, bytes]]:
    if folder.is_dir():
        yield from ((PurePath(file.relative_to(folder)), file.read_bytes()) for file in files_under(folder))
    elif (zipped := folder.with_suffix(".zip")).is_file():
        try:
            with reporting_damage(), zipped.open("rb") as file:
                for member in zip_members(file):
                    if not is_clutter(path := PurePath(member.name)):
                        yield path, member.open().read()
        except InputError as fault:
            raise InputError(f"{zipped}: {fault}") from None


def _photo(content: bytes, path: PurePath) -> Photo:
    try:
        return read_photo(content, path.name)
    except InputError as fault:
        raise InputError(f"{path}: {fault}") from None
