"""The sky tables' columns."""

import pyarrow as pa

from cloudhabit.core.tables.columns import COUNT, NUMBER, TEXT, TIME, Column, schema_of

TABLE_FORMAT = 1
GENUS, COVER, TYPE = "sky-genus", "sky-cover", "sky-type"  # tasks, as models' cards name them

PHOTO = (
    Column("source", TEXT, "", "the file, ending in its name"),
    Column("time", TIME, "", "by the camera's clock, from EXIF or else the file's name"),
)
ANSWERS = {
    GENUS: (
        Column("genus", TEXT, "", "the likeliest genus"),
        Column("confidence", NUMBER, "1", "its probability"),
        Column("level", TEXT, "", "its level: low, middle or high"),
        Column("typical_base_min_m", COUNT, "m", "the genus's lowest usual base; typical, not measured"),
        Column("typical_base_max_m", COUNT, "m", "the genus's highest usual base; typical, not measured"),
        Column("genus_2", TEXT, "", "the second likeliest genus"),
        Column("confidence_2", NUMBER, "1", "its probability"),
        Column("genus_3", TEXT, "", "the third likeliest genus"),
        Column("confidence_3", NUMBER, "1", "its probability"),
    ),
    COVER: (
        Column("cloud_fraction", NUMBER, "1", "the share of the sky's pixels that is thin or thick cloud"),
        Column("thin_fraction", NUMBER, "1", "the share of the sky's pixels that is thin cloud"),
        Column("oktas", COUNT, "1", "eighths covered; 0 and 8 only if wholly clear or covered"),
        Column("amount", TEXT, "", "clear, few, scattered, broken or overcast"),
        Column("sky_fraction", NUMBER, "1", "the share of the picture that is sky"),
        Column("mask", TEXT, "", "the mask's file, if one was asked for"),
    ),
    TYPE: (
        Column("sky_type", TEXT, "", "the likeliest type of sky"),
        Column("confidence", NUMBER, "1", "its probability"),
    ),
}
RECORD = (
    Column("flag", TEXT, "", "`night`, `grey_scale` or `no_sky`: why the photo has no confident answer"),
    Column("model", TEXT, "", "the model's name and the start of its weights' SHA-256"),
)


def schema_for(task: str) -> pa.Schema:
    subject = {"dimension": "photo", "title": "Clouds in sky photos", "source": "a camera on the ground"}
    return schema_of((*PHOTO, *ANSWERS[task], *RECORD)).with_metadata(subject)
