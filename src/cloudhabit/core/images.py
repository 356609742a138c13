"""Opening an image file, with its limits checked before it is decoded."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image

from cloudhabit.errors import InputError


@contextmanager
def opening(data: bytes, formats: tuple[str, ...], max_pixels: int, subject: str) -> Iterator[Image.Image]:
    """Decode it within the block, where damage becomes a message. `subject` is what it should show."""
    if not data:
        raise InputError("the file is empty; copy it again")
    too_large = f"the picture has over {max_pixels:,} pixels, far more than {subject}"
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=formats)
            if image.width * image.height > max_pixels:
                raise InputError(too_large)
            if image.format in ("TIFF", "GIF") and getattr(image, "n_frames", 1) > 1:
                raise InputError("the file holds several pictures; save each as its own PNG")
            yield image
    except Image.DecompressionBombError:
        raise InputError(too_large) from None
    except Image.UnidentifiedImageError:
        raise InputError(f"not a picture; give {subject} as {', '.join(formats)}") from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise InputError(
            f"the picture is damaged or cut short ({str(error).strip()}); copy it again"
        ) from None
