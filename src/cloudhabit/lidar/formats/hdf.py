"""Opening CALIPSO's HDF4 files."""

import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyhdf.VS  # noqa: F401 (gives HDF its vstart)
from pyhdf.error import HDF4Error
from pyhdf.HDF import HDF
from pyhdf.SD import SD

from cloudhabit.errors import InputError

SIGNATURE = b"\x0e\x03\x13\x01"
MAX_SHOTS = 200_000  # half an orbit has about 56,000
FILLS = (-9999, -444, -333, -111)
MASK, LEVEL_1B = "a Vertical Feature Mask", "a Level 1B file"
KEY_FIELDS = {MASK: "Feature_Classification_Flags", LEVEL_1B: "Total_Attenuated_Backscatter_532"}


@dataclass(frozen=True)
class Granule:
    path: Path
    file: Any

    @property
    def product(self) -> str | None:
        return next((product for product, field in KEY_FIELDS.items() if field in self), None)

    def __contains__(self, name: str) -> bool:
        return name in self.file.datasets()

    def read(self, name: str, rows: int | None = None, columns: int = 1) -> np.ndarray:
        """A field of one column comes flat. In floats, every kind of fill becomes NaN."""
        if name not in self:
            raise InputError(f"{self.path} lacks the field {name}; order the file again with it")
        field = self.file.select(name)
        shape = np.atleast_1d(field.info()[2]).tolist()
        if not 0 < shape[0] <= MAX_SHOTS:
            raise InputError(f"{self.path}: {name} has {shape[0]:,} rows, and 1 to {MAX_SHOTS:,} are read")
        if (shape[1:] or [1]) != [columns] or rows not in (None, shape[0]):
            raise InputError(f"{self.path}: {name} has the shape {shape}, not {[rows or shape[0], columns]}")
        values = field.get()
        if values.dtype.kind == "f":
            own = [field.attributes().get(key, FILLS[0]) for key in ("fillvalue", "_FillValue")]
            values[np.isin(values, np.array([*FILLS, *own], values.dtype)) | np.isinf(values)] = np.nan
        return values.ravel() if columns == 1 else values

    def altitudes(self, name: str, count: int) -> np.ndarray:
        """In km. They lie in the table `metadata`, and in the latest versions in a field too."""
        if name in self:
            values = self.file.select(name).get()
        else:
            with ExitStack() as stack:
                stack.callback((file := HDF(str(self.path))).close)
                stack.callback((tables := file.vstart()).end)
                if not tables.find("metadata"):
                    raise InputError(f"{self.path} lacks the table 'metadata', which holds its altitudes")
                stack.callback((table := tables.attach("metadata")).detach)
                values = dict(zip(table.inquire()[2], table.read()[0], strict=True)).get(name, [])
        altitudes = np.ravel(values).astype(np.float32)
        if len(altitudes) != count or not (np.diff(altitudes) < 0).all():
            raise InputError(f"{self.path}: {name} should be {count} altitudes, from the top down")
        return altitudes


@contextmanager
def open_granule(path: Path, product: str | None = None) -> Iterator[Granule]:
    _check_whole(path)
    try:
        file = SD(str(path))
        try:
            granule = Granule(path, file)
            if product and granule.product != product:
                found = granule.product or "another HDF4 product"
                raise InputError(f"{path} is {found}, and this needs {product} from CALIOP")
            yield granule
        finally:
            file.end()
    except (HDF4Error, ValueError) as error:
        raise InputError(f"{path} is damaged ({error}); download it again") from None


def is_hdf(path: Path) -> bool:
    """By its name too, so that a damaged download is reported and not passed over."""
    with path.open("rb") as file:
        return path.suffix.lower() == ".hdf" or file.read(len(SIGNATURE)) == SIGNATURE


def _check_whole(path: Path) -> None:
    """The library opens some files that are cut short, and crashes on others. Their index gives them away."""
    if not path.is_file():
        raise InputError(f"There is no file {path}")
    size, cut = path.stat().st_size, InputError(f"{path} is cut short or damaged; download it again")
    with path.open("rb") as file:
        if file.read(4) != SIGNATURE:
            raise InputError(f"{path} is not an HDF4 file; give one of NASA's CAL_LID_….hdf files")
        at = len(SIGNATURE)
        while at:
            file.seek(at)
            try:
                count, following = struct.unpack(">HI", file.read(6))
                entries = struct.unpack(">" + "4xii" * count, file.read(12 * count))
            except struct.error:
                raise cut from None
            if 0 < following <= at or any(sum(entry) > size for entry in np.reshape(entries, (-1, 2))):
                raise cut
            at = following


def utc_times(stamps: np.ndarray) -> np.ndarray:
    """From yymmdd.fraction-of-day."""
    known = np.isfinite(stamps)
    days, fractions = np.divmod(np.where(known, stamps, 101), 1)
    year, month, day = (days.astype(int) // unit % 100 for unit in (10_000, 100, 1))
    months = np.datetime64("2000-01") + (12 * year + month - 1).astype("m8[M]")
    dates = months.astype("M8[D]") + (day - 1).astype("m8[D]")
    return np.where(
        known, dates + np.round(fractions * 86_400e3).astype("m8[ms]"), np.datetime64("NaT", "ms")
    )
