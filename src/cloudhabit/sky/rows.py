"""From a photo to its row, as the command line, Python and the service all make it."""

from dataclasses import dataclass
from typing import Any

from cloudhabit.models.runtime import Model
from cloudhabit.sky.columns import COVER, GENUS, schema_for
from cloudhabit.sky.cover import cover_of, mask_png, overlay_jpeg, segment
from cloudhabit.sky.genera import genus_of
from cloudhabit.sky.photos import Photo
from cloudhabit.sky.sky_types import sky_type_of


@dataclass(frozen=True)
class Answer:
    row: dict[str, Any]
    mask: bytes | None = None  # a PNG file
    overlay: bytes | None = None  # a JPEG file


@dataclass(frozen=True)
class PhotoClassifier:
    model: Model
    sky_finder: Model | None = None  # a cover model, which a sky type needs
    pictures: bool = False

    def answer(self, source: str, photo: Photo) -> Answer:
        card = self.model.card
        row = dict.fromkeys(schema_for(card.task).names) | {
            "source": source,
            "time": photo.time,
            "model": card.label,
        }
        if card.task == GENUS:
            return Answer(row | genus_of(photo, self.model))
        classes = segment(photo, self.sky_finder or self.model)
        if card.task != COVER:
            return Answer(row | sky_type_of(photo, classes, self.model))
        row |= cover_of(photo, classes)
        if row["flag"] or not self.pictures:
            return Answer(row)
        return Answer(row, mask_png(photo, classes), overlay_jpeg(photo, classes))
