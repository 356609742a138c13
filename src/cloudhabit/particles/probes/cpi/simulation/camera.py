"""From a shadow to a frame: diffraction, the crop, the sensor and CPIview's contrast stretch."""

import cv2
import numpy as np
from numpy.random import Generator

from cloudhabit.particles.probes.cpi.simulation.growth import between
from cloudhabit.particles.probes.cpi.simulation.textures import fractal, mottle, ramp

Window = tuple[slice, slice]


def defocus(light: np.ndarray, fresnel_px: float, blur_px: float) -> np.ndarray:
    """Fresnel diffraction over a distance z, where `fresnel_px` is √(λz) in pixels.

    This makes the halo around a particle and the bright centre of a small one. The laser is only
    partly coherent, so `blur_px` then washes the fringes out.
    """
    height, width = light.shape
    padded = tuple(cv2.getOptimalDFTSize(side) for side in light.shape)
    along_y, along_x = (
        np.exp(-1j * np.pi * (fresnel_px * np.fft.fftfreq(side)) ** 2).astype(np.complex64) for side in padded
    )
    blocked = np.fft.fft2(1 - np.sqrt(np.maximum(light, 0), dtype=np.float32), padded)
    wave = 1 - np.fft.ifft2(blocked * along_y[:, None] * along_x)[:height, :width]
    return cv2.GaussianBlur(np.abs(wave) ** 2, (0, 0), blur_px)


def refraction_halo(rng: Generator, image: np.ndarray) -> np.ndarray:
    """Light bent at the particle's edge lands just outside it, often more on one side."""
    spread = cv2.GaussianBlur(image, (0, 0), rng.uniform(1, 4.5))
    spread = np.roll(spread, rng.integers(-1, 2, 2).tolist(), axis=(0, 1))
    return image + np.maximum(image - spread, 0) * rng.choice([0.3, 1, 2, 4]) * rng.random()


def tilted_focus(rng: Generator, image: np.ndarray, blur_px: float) -> np.ndarray:
    """A large particle is deeper than the depth of field, so one side of it is the more blurred."""
    far = ramp(rng, image.shape)
    return image * (1 - far) + cv2.GaussianBlur(image, (0, 0), blur_px) * far


def shade(rng: Generator, image: np.ndarray) -> np.ndarray:
    """The probe subtracts its background. So where the beam is weak, shadows are pale on an even grey."""
    beam = 1 - rng.uniform(0.2, 0.85) * ramp(rng, image.shape) ** rng.uniform(0.6, 2)
    return 1 - (1 - image) * beam * (1 + rng.uniform(0, 0.05) * fractal(rng, image.shape, 0.3))


def window(rng: Generator, silhouette: np.ndarray, spread_px: float) -> Window:
    """The probe leaves a margin around the particle; other tools trim it, or cut into the particle."""
    x, y, width, height = cv2.boundingRect(silhouette.view(np.uint8))
    size = max(width, height)
    margin = size * rng.uniform(0.01, 0.14) if rng.random() < 0.7 else rng.uniform(4, 16)
    margins = (
        spread_px + margin * np.tile([width, height], 2) ** 0.5 / size**0.5 + rng.normal(0, size * 0.015, 4)
    )
    # The larger a particle, the likelier it is to reach past the camera's edge.
    for side in rng.permutation(4)[: rng.binomial(2, min(size / 1000, 0.3))]:
        margins[side] = -rng.uniform(0, min(size / 600, 0.42)) * (width, height)[side % 2]
    left, top, right, bottom = np.maximum(margins.round().astype(int), -min(width, height) * 2 // 5)
    return np.s_[max(y - top, 0) : y + height + bottom, max(x - left, 0) : x + width + right]


def expose(rng: Generator, image: np.ndarray) -> np.ndarray:
    """Grey levels, under an uneven beam and with one of the probes' kinds of noise."""
    shape = image.shape
    beam = 1 + rng.uniform(0, 0.07) * mottle(rng, shape, max(shape) * 1.5)
    beam += between(rng, 0.008, 0.06) * mottle(rng, shape, between(rng, 2, 9))
    glare = between(rng, 0.01, 0.07) * (4 + fractal(rng, shape, rng.uniform(0.3, 1)))
    scattered = rng.uniform(0, 0.3) * cv2.GaussianBlur(image, (0, 0), rng.uniform(2, 6))
    signal = (image + scattered + glare) * beam + between(rng, 0.004, 0.025) * mottle(rng, shape, 1)
    if rng.random() < 0.4:  # the older cameras' line noise
        signal += between(rng, 0.01, 0.06) * mottle(rng, shape, 1, between(rng, 5, 40)) * (image + 0.4)
    if rng.random() < 0.015:  # dead columns
        signal[:, rng.integers(shape[1], size=rng.integers(1, 4))] = signal.min()
    return stretch(rng, (signal - signal.min()) ** rng.uniform(0.6, 1))


def stretch(rng: Generator, signal: np.ndarray) -> np.ndarray:
    """CPIview spreads each frame over the palette. A bright speck, now trimmed off, may have set the top."""
    top = 255 if rng.random() < 0.55 else rng.uniform(160, 255)
    return cv2.normalize(signal.astype(np.float32), None, 0, top, cv2.NORM_MINMAX, cv2.CV_8U)


def artefact(rng: Generator) -> np.ndarray:
    """A frame that the probe took with no particle in it: noise, a smear or stripes."""
    shape = (round(between(rng, 12, 110)), round(between(rng, 12, 110)))
    signal = fractal(rng, shape, rng.uniform(-0.5, 0.7), int(rng.choice([1, 1, 4, 12])))
    if rng.random() < 0.5:
        signal += mottle(rng, shape, max(shape)) * rng.uniform(0, 3)
    if rng.random() < 0.2:
        signal += mottle(rng, shape, 1000, rng.uniform(1, 3)) * rng.uniform(1, 5)
    return stretch(rng, signal)
