"""Model-labelled masks of the ground in ordinary photos, since no collection with masks shows a landscape.

Patches that are plainly ground or plainly sky teach a linear model on a transformer's features. GrabCut then
draws its verdict to the pixel. Of the sky, only deep blue and overcast grey are given a class.
"""

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression

from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.models.preprocessing import stretch_square
from cloudhabit.sky.cover import CLASSES, NOT_SKY, SKY
from cloudhabit.sky.training.collections import LABELLERS
from cloudhabit.sky.training.sets import ANY_SKY, CLOUDY

CUT_SIDE = 128
SURE_SKY, LIKELY_GROUND, SURE_GROUND = 0.3, 0.8, 0.97
BLUE_RATIO, GREY_RATIOS = 0.55, (0.9, 1.1)  # red to blue
PALE_GENERA = ("Cc", "Ci", "Cs", "Ct")  # against these, a hazy sky is as pale as the cloud


def horizon_set(photos: Dataset, patches: np.ndarray, size: int) -> Dataset:
    """`patches` holds a grid of features for each photo."""
    ground, sky = np.stack([_seeds(photo, patches.shape[1]) for photo in photos.images], axis=1)
    if not ground.any() or not sky.any():
        return Dataset.of([], [], CLASSES)
    seeds = np.concatenate([patches[ground], patches[sky][::4]]).astype(np.float32)
    judge = LogisticRegression(C=0.002).fit(seeds, np.arange(len(seeds)) < ground.sum())
    images, masks = [stretch_square(photo, size) for photo in photos.images], []
    for image, grid, genus in zip(images, patches, photos.rows["label"], strict=True):
        odds = judge.predict_proba(grid.reshape(-1, grid.shape[-1]))[:, 1].reshape(grid.shape[:2])
        masks.append(_mask(image, _ground(image, odds), genus))
    rows = photos.rows.assign(label="", campaign="horizons", labelled_by=LABELLERS["horizons"])
    return Dataset(rows, images, CLASSES, masks)


def _seeds(photo: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    """Black or green at the bottom is ground. Smooth and bright, or high up, is sky."""
    cells = stretch_square(photo, 14 * side).reshape(side, 14, side, 14, 3).astype(np.float32)
    colours, roughness = cells.mean((1, 3)), cells.mean(4).std((1, 3))
    red, green, blue = np.moveaxis(colours, -1, 0)
    depth, brightest = np.arange(side)[:, None] / side, colours.max(2)
    is_green = (green > 1.25 * blue) & (green > red) & (roughness > 4)
    bright = (blue > 140) & (blue >= red) & ((depth < 0.75) | (colours.min(2) > 170) | (blue > 1.3 * red))
    high = (depth < 0.5) & (brightest > 35) & (roughness < 15)
    return (depth > 0.85) & ((brightest < 30) | is_green), (bright & (roughness < 5)) | high


def _ground(photo: np.ndarray, odds: np.ndarray) -> np.ndarray:
    odds = cv2.resize(odds, (CUT_SIDE, CUT_SIDE))
    if not (odds > SURE_GROUND).any() or not (odds < SURE_SKY).any():
        return cv2.resize(odds, photo.shape[1::-1]) > SURE_GROUND
    verdicts = np.array([cv2.GC_BGD, cv2.GC_PR_BGD, cv2.GC_PR_FGD, cv2.GC_FGD], np.uint8)
    # The patches along a horizon are surely ground, yet hold sky as well.
    shrunk = np.where(cv2.erode(odds, np.ones((9, 9))) > SURE_GROUND, 1, np.minimum(odds, 0.9))
    cut = verdicts[np.digitize(shrunk, (SURE_SKY, LIKELY_GROUND, SURE_GROUND))]
    cv2.setRNGSeed(0)
    cv2.grabCut(stretch_square(photo, CUT_SIDE), cut, None, None, None, 2, cv2.GC_INIT_WITH_MASK)
    return cv2.resize((cut & 1).astype(np.float32), photo.shape[1::-1]) > 0.5


def _mask(photo: np.ndarray, ground: np.ndarray, genus: str) -> np.ndarray:
    ratio = cv2.blur((photo[..., 0] + 1.0) / (photo[..., 2] + 1.0), (3, 3))
    blue = (ratio < BLUE_RATIO) & (photo[..., 2] > 150)
    grey = (ratio > GREY_RATIOS[0]) & (ratio < GREY_RATIOS[1]) & (genus not in PALE_GENERA)
    grey |= (ratio > BLUE_RATIO) & (genus == "Ns")  # a rain cloud fills the sky, and is often bluish
    return np.select([ground, blue, grey], [1 << NOT_SKY, 1 << SKY, CLOUDY], ANY_SKY).astype(np.int16)
