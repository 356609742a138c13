"""Pictures that a browser can show, of files that it cannot."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageOps

MONTAGE_WIDTH = 792
GAP = 10
MAX_SIDE = 2048

Box = tuple[int, int, int, int]  # x, y, width and height, in pixels


def as_png(content: bytes) -> tuple[bytes, int, int]:
    """A picture file that has given rows, and its width and height. A large photo's PNG is smaller."""
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(content)))
    width, height = image.size
    if image.mode.startswith(("I", "F")):  # Pillow would clip the levels at 255
        values = np.nan_to_num(np.asarray(image))
        image = Image.fromarray(
            (values / 257 if values.max() > 255 else values).clip(0, 255).astype(np.uint8)
        )
    elif image.mode not in ("L", "P"):
        image = image.convert("RGB")
    image.info = {}  # transparency and colour profiles would show what the model did not see
    image.thumbnail((MAX_SIDE, MAX_SIDE))
    return _png(image), width, height


def montage(frames: Sequence[np.ndarray]) -> tuple[bytes, list[Box]]:
    """A PNG of the frames in lines on white paper, and where each lies."""
    paper_width = max(MONTAGE_WIDTH, *(levels.shape[1] + 2 * GAP for levels in frames))
    boxes: list[Box] = []
    x = y = bottom = GAP
    for levels in frames:
        height, width = levels.shape
        if x + width + GAP > paper_width:
            x, y = GAP, bottom
        boxes.append((x, y, width, height))
        x, bottom = x + width + GAP, max(bottom, y + height + GAP)
    paper = np.full((bottom, paper_width), 255, np.uint8)
    for levels, (x, y, width, height) in zip(frames, boxes, strict=True):
        paper[y : y + height, x : x + width] = levels
    return _png(Image.fromarray(paper)), boxes


def _png(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()
