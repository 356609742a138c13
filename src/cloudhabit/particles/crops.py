"""A frame saved as a PNG of its own. A text chunk keeps its id, its time and its sheet's time."""

import io
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PIL import Image
from PIL.PngImagePlugin import PngInfo
from pydantic import BaseModel, Field, NaiveDatetime, ValidationError

from cloudhabit.core.files import replacing
from cloudhabit.errors import InputError
from cloudhabit.particles.frames import PARTICLE_ID, Frame, content_id, sheet_of

KEYWORD = "cloudhabit"


class _Note(BaseModel):
    particle_id: str = Field(pattern=f"^{PARTICLE_ID}$")
    content_id: str  # tells whether the picture was edited since
    time: NaiveDatetime | None
    time_source: str | None
    sheet_end: NaiveDatetime | None


def save_crops(frames: Sequence[Frame], folder: Path) -> None:
    """`frames` are all those of their sheets."""
    timed = sorted((frame.time, sheet_of(frame.particle_id)) for frame in frames if frame.time)
    ends = {sheet: time for time, sheet in timed}
    for frame in frames:
        note = _Note(
            particle_id=frame.particle_id,
            content_id=content_id(frame.levels),
            time=frame.time,
            time_source=frame.time_source,
            sheet_end=frame.sheet_end or ends.get(sheet_of(frame.particle_id)),
        )
        (chunks := PngInfo()).add_text(KEYWORD, note.model_dump_json())
        with replacing(folder / f"{frame.particle_id}.png") as draft:
            Image.fromarray(frame.levels).save(draft, pnginfo=chunks)


def is_crop(data: bytes) -> bool:
    return data.startswith(b"\x89PNG") and f"tEXt{KEYWORD}\0".encode() in data


def with_origin(frame: Frame, crop: bytes) -> Frame:
    """The frame of a crop, as it was on its sheet. An edited copy keeps its times, but not its id."""
    with Image.open(io.BytesIO(crop)) as image:
        try:
            note = _Note.model_validate_json(image.text.get(KEYWORD, ""))  # type: ignore[attr-defined]
        except ValidationError:
            raise InputError("the crop's note of its origin is damaged; save the crops again") from None
    particle_id = note.particle_id if note.content_id == content_id(frame.levels) else frame.particle_id
    return replace(
        frame, particle_id=particle_id, time=note.time, time_source=note.time_source, sheet_end=note.sheet_end
    )
