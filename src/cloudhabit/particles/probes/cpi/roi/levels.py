"""From the camera's counts to grey levels like those of CPIview's sheets."""

import cv2
import numpy as np

# The rule of Manchester's CPI-3V-processing: a particle has more than 20 pixels 15 counts darker.
MIN_DARK_PIXELS, MIN_DARKNESS_COUNTS = 20, 15
# The median level around the particles of real sheets.
BLANK_LEVEL = 212
# Brighter than this is the ghost of a particle in the background, which must not set the stretch.
MAX_BRIGHTENING = 1.5
# Below this the background is a dead or covered pixel, and a ratio is noise.
MIN_BACKGROUND_COUNTS = 8


def corrected(raw: np.ndarray, background: np.ndarray) -> np.ndarray:
    """The counts that an even beam would have given."""
    lit = background >= MIN_BACKGROUND_COUNTS
    if not lit.any():
        return np.zeros(raw.shape, np.float32)
    ratio = raw.astype(np.float32) / np.maximum(background, 1).astype(np.float32)
    # Pulses differ in strength, so clear air is not always at a ratio of 1.
    clear = np.percentile(ratio[lit], 75)
    ratio = np.where(lit, np.minimum(ratio, MAX_BRIGHTENING * max(clear, 1)), clear)
    return (ratio * background[lit].mean()).astype(np.float32)


def stretched(counts: np.ndarray, pixel_bytes: int) -> np.ndarray:
    """Darkest to 0 and brightest to 255. A frame with no particle is made flat, or its noise would be one."""
    smooth = cv2.medianBlur(counts, 3)
    clear = np.percentile(smooth, 90)
    darkness = MIN_DARKNESS_COUNTS * (1 if pixel_bytes == 1 else max(clear / 255, 1))
    if np.count_nonzero(smooth <= clear - darkness) <= MIN_DARK_PIXELS:
        return np.full(counts.shape, BLANK_LEVEL, np.uint8)
    return cv2.normalize(counts, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
