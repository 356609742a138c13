"""From a folder of granules to a data set of tiles, split by granule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cloudhabit.core.files import files_under
from cloudhabit.errors import InputError
from cloudhabit.lidar.curtains import curtain_of, has_data
from cloudhabit.lidar.formats.flags import on_all_levels
from cloudhabit.lidar.formats.hdf import LEVEL_1B, MASK, is_hdf, open_granule
from cloudhabit.lidar.level1b import pair, read_level1b
from cloudhabit.lidar.masks import read_mask, version_of
from cloudhabit.lidar.targets import classes_of, truth_in
from cloudhabit.lidar.training.simulation import SIMULATED
from cloudhabit.ml.data.datasets import Dataset, DatasetParts
from cloudhabit.ml.data.splits import SPLITS, assign_splits

TILE = 128  # profiles


@dataclass(frozen=True)
class GranuleFile:
    path: Path
    product: str | None
    span_s: tuple[float, float]
    night: bool
    version: int
    simulated: bool

    def overlaps(self, other: GranuleFile) -> bool:
        return self.span_s[0] <= other.span_s[1] and other.span_s[0] <= self.span_s[1]


def catalogue(folder: Path, product: str) -> list[GranuleFile]:
    """The folder's files of one product. Of several that cover one time, the latest version."""
    entries = []
    for path in filter(is_hdf, files_under(folder)):
        with open_granule(path) as granule:
            if granule.product == product:
                times, night = granule.read("Profile_Time"), granule.read("Day_Night_Flag").mean() > 0.5
                span, simulated = (np.nanmin(times), np.nanmax(times)), SIMULATED in granule.file.attributes()
                entries.append(GranuleFile(path, product, span, night, version_of(granule), simulated))
    kept: list[GranuleFile] = []
    for entry in sorted(
        entries, key=lambda each: (-each.version, each.span_s[0] - each.span_s[1], each.path)
    ):
        if not any(map(entry.overlaps, kept)):
            kept.append(entry)
    return sorted(kept, key=lambda each: each.span_s)


def find_pairs(folder: Path) -> list[tuple[GranuleFile, GranuleFile]]:
    masks, pairs = catalogue(folder, MASK), []
    for granule in catalogue(folder, LEVEL_1B):
        if not (own := list(filter(granule.overlaps, masks))):
            raise InputError(
                f"No feature mask in {folder} covers {granule.path.name}; add it, or take that out"
            )
        pairs += [(granule, mask) for mask in own]
    return pairs


def curtain_set(
    pairs: Sequence[tuple[GranuleFile, GranuleFile]],
    target: str,
    shares: Mapping[str, float],
    max_tiles: int,
    ledger: pd.DataFrame,
) -> DatasetParts:
    placed = _split_granules({granule for granule, _ in pairs}, shares, ledger)
    splits = dict(zip(placed["id"], placed["split"], strict=True))
    rows, images, masks, rng = [], [], [], np.random.default_rng(0)
    for ours, theirs in pairs:
        level1b, mask = pair(read_level1b(ours.path), read_mask(theirs.path))
        truth = on_all_levels(truth_in(mask, target) * has_data(level1b)).T
        starts = [at for at in range(0, truth.shape[1] - TILE + 1, TILE) if truth[:, at : at + TILE].any()]
        for start in sorted(rng.permutation(starts)[: max(max_tiles // len(pairs), 1)]):
            tile = level1b.isel(profile=slice(start, start + TILE))
            images.append(curtain_of(tile))
            masks.append((np.int16(1) << truth[:, start : start + TILE].astype(np.int16)) >> 1)
            rows.append(
                {
                    "id": f"{theirs.path.name}#{start}",
                    "split": splits[_name(ours)],
                    "group": _name(ours),
                    "origin": "simulated" if ours.simulated else "real",
                    "labelled_by": "the simulator" if theirs.simulated else "NASA's scene classification",
                    "campaign": "night" if tile["night"].mean() > 0.5 else "day",
                    "source": ours.path.name,
                }
            )
    if not rows:
        raise InputError(f"No granule shares {TILE} shots with its mask; give longer subsets")
    return DatasetParts(Dataset.of(rows, images, classes_of(target), masks), placed)


def _name(granule: GranuleFile) -> str:
    return f"{granule.span_s[0]:.0f}"


def _split_granules(
    granules: set[GranuleFile], shares: Mapping[str, float], earlier: pd.DataFrame
) -> pd.DataFrame:
    if len(granules) < len(SPLITS):
        raise InputError(
            f"Each of the {len(SPLITS)} splits needs a granule, and there are {len(granules)}; add some"
        )
    items = pd.DataFrame({"id": _name(each), "label": str(each.night)} for each in granules).sort_values("id")
    items = assign_splits(
        items.assign(group=items["id"], split="").reset_index(drop=True), (), shares, earlier
    )
    for split in SPLITS:  # a small share of a few granules can round to none
        spare = items.index[(items["split"] == items["split"].mode()[0]) & ~items["id"].isin(earlier["id"])]
        if split not in set(items["split"]) and len(spare):
            items.loc[spare[-1], "split"] = split
    return items
