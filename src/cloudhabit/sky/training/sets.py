"""From the collections to each task's data set, split by group."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from cloudhabit.errors import InputError
from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.data.splits import assign_splits, split_by_hash
from cloudhabit.models.preprocessing import stretch_square
from cloudhabit.models.runtime import Model
from cloudhabit.sky.cover import CLASSES, NOT_SKY, SKY, THICK, THIN, segment
from cloudhabit.sky.genera import GENERA
from cloudhabit.sky.sky_types import SKY_TYPES, type_in_mask, with_sky_area
from cloudhabit.sky.training.collections import CLOUD, LABELLERS, MASKED, Sample, read_labelled, read_masked
from cloudhabit.sky.training.simulation import generate_samples

Shares = Mapping[str, float]

GENERATED = 440
CLOUDY = 1 << THIN | 1 << THICK
ANY_SKY = 1 << SKY | CLOUDY
ALLOWED = np.array([*(1 << place for place in range(len(CLASSES))), CLOUDY, 0], np.int16)  # for each truth
MIN_LIKENESS = 0.6  # on CCSN this also joins some photos that share only their horizon, which does no harm
MAX_GLARE = 0.2  # of the sky


def genus_set(data: Path, shares: Shares, ledger: pd.DataFrame) -> Dataset:
    samples = list(read_labelled(data, "ccsn")) or generate_samples(GENERATED)
    spellings = {word.lower(): code for code, genus in GENERA.items() for word in (code, genus.name)}
    rows = [_row(each, spellings.get(each.label.lower(), each.label), each.id) for each in samples]
    images = [each.photo.pixels for each in samples]
    items = assign_splits(pd.DataFrame(rows).assign(split=""), near_copies(images), shares, ledger)
    return Dataset.of(items.to_dict("records"), images, list(GENERA)).take(items["split"] != "")


def near_copies(photos: Sequence[np.ndarray]) -> Iterator[tuple[int, int]]:
    """Pairs whose fine texture matches, mirrored or not. Any two skies match in their broad shading."""
    textures = np.array([_texture(photo) for photo in photos])
    flat, mirrored = (each.reshape(len(photos), -1) for each in (textures, textures[..., ::-1]))
    for place, own in enumerate(flat):
        likeness = np.maximum(flat[:place] @ own, mirrored[:place] @ own)
        yield from ((int(other), place) for other in np.flatnonzero(likeness > MIN_LIKENESS))


def _texture(photo: np.ndarray) -> np.ndarray:
    grey = stretch_square(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY).astype(np.float32), 32)
    grey -= cv2.GaussianBlur(grey, (0, 0), 2)
    grey /= np.sqrt(cv2.GaussianBlur(grey * grey, (0, 0), 2)) + 0.5
    return grey / max(float(np.linalg.norm(grey)), 1e-6)


def masked_samples(data: Path) -> list[Sample]:
    return [each for name in MASKED for each in read_masked(data, name)] or generate_samples(GENERATED)


def placed_rows(samples: Sequence[Sample], shares: Shares, test_days: Sequence[str]) -> list[dict[str, str]]:
    """Timed photos go by day. The Total Sky Imager has too few for a hash, so its test days are named."""
    groups = [f"{each.collection}/{each.day}" if each.day else each.id for each in samples]
    undated = [place for place, each in enumerate(samples) if not each.day]
    middles = [_middle(samples[place].photo.pixels) for place in undated]
    for pair in near_copies(middles) if undated else ():
        kept, dropped = sorted(groups[undated[place]] for place in pair)
        groups = [kept if group == dropped else group for group in groups]
    rows = []
    for each, group in zip(samples, groups, strict=True):
        named = "train" if each.collection == "tsi" else split_by_hash(group, shares)
        rows.append(_row(each, "", group) | {"split": "test" if each.day in test_days else named})
    return rows


def _middle(photo: np.ndarray) -> np.ndarray:
    """All of one fisheye's photos share their rim."""
    top, left = (side // 5 for side in photo.shape[:2])
    return photo[top:-top, left:-left]


def cover_set(samples: Sequence[Sample], rows: Sequence[dict[str, str]], size: int) -> Dataset:
    masks = [
        cv2.resize(_allowed(each), (size, size), interpolation=cv2.INTER_NEAREST_EXACT) for each in samples
    ]
    return Dataset.of(rows, [stretch_square(each.photo.pixels, size) for each in samples], CLASSES, masks)


def _allowed(sample: Sample) -> np.ndarray:
    truth = np.asarray(sample.truth)
    cloud = np.isin(truth, (THIN, THICK, CLOUD))
    if sample.collection == "tsi" and cloud.sum() < MAX_GLARE * (truth < NOT_SKY).sum():
        return np.where(cloud, ANY_SKY, ALLOWED[truth])  # so little may well be the sun's glare
    return ALLOWED[truth]


def type_set(data: Path, sky_finder: Model, shares: Shares, test_days: Sequence[str]) -> Dataset:
    """Types from the Total Sky Imager's masks. But for the test days, the groups are half hours."""
    samples = list(read_masked(data, "tsi")) or generate_samples(GENERATED)
    rows = []
    for each in samples:
        time = each.photo.time
        group = f"{time:%F %H}:{time.minute // 30 * 30:02}" if time else each.id
        split = (
            "test"
            if each.day in test_days
            else split_by_hash(group, {**shares, "test": 0} if time else shares)
        )
        rows.append(_row(each, type_in_mask(np.asarray(each.truth)), group) | {"split": split})
    images = [with_sky_area(each.photo.pixels, segment(each.photo, sky_finder)) for each in samples]
    return Dataset.of(rows, images, SKY_TYPES)


def swimcat_set(data: Path) -> Dataset:
    """For scoring by date alone: its licence lets no model be made of it for release."""
    samples = list(read_labelled(data, "swimcat"))
    if undated := [each.id for each in samples if not each.day]:
        raise InputError(f"{undated[0]} has no date; keep each class's _info.csv in its folder")
    images = [with_sky_area(each.photo.pixels, np.zeros_like(each.photo.opaque)) for each in samples]
    rows = [_row(each, each.label, each.day) for each in samples]
    return Dataset.of(rows, images, sorted({each.label for each in samples}))


def _row(sample: Sample, label: str, group: str) -> dict[str, str]:
    return {
        "id": sample.id,
        "label": label,
        "group": group,
        "family": sample.day or group,
        "origin": "simulated" if sample.collection == "generated" else "real",
        "labelled_by": LABELLERS[sample.collection],
        "campaign": sample.collection,
        "source": sample.id,
    }
