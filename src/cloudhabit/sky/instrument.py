"""The sky camera's record for the shared pipeline."""

from functools import partial
from pathlib import Path

import pyarrow as pa

from cloudhabit.core.deferred import Deferred
from cloudhabit.ml.paths import DATA, TaskPaths
from cloudhabit.ml.tasks import Instrument, NamedFiles, Task
from cloudhabit.models.preprocessing import Preprocessor, stretch_square
from cloudhabit.models.runtime import BUNDLED, Model
from cloudhabit.sky.columns import COVER, GENUS, TYPE, schema_for
from cloudhabit.sky.rows import PhotoClassifier
from cloudhabit.sky.run import PhotoRun
from cloudhabit.sky.statistics import STATISTICS, sky_statistics

TRAINING = f"{__package__}.training"
PHOTO = {"stretch_photo": Preprocessor(stretch_square, 3)}
AUGMENTATIONS = {
    "photos": Deferred(f"{TRAINING}.augmentation:level_photos"),
    "skies": Deferred(f"{TRAINING}.augmentation:turned_skies"),
}


def _schema(model: Model) -> pa.Schema:
    return schema_for(model.card.task)


def _run_on_files(model: Model, files: NamedFiles) -> PhotoRun:
    sky_finder = SKY_COVER.load(BUNDLED / COVER) if model.card.task == TYPE else None
    paths, contents = [Path(name) for name, _ in files], [content for _, content in files]
    return PhotoRun(paths, PhotoClassifier(model, sky_finder), contents=contents)


# These models are quick on a CPU, and the sky page needs their ONNX form.
_sky_task = partial(Task, runs_on_gpu=False, schema=_schema, run_on_files=_run_on_files)

SKY_GENUS = _sky_task(
    name=GENUS,
    paths=TaskPaths.of("genus"),
    bundled_models=(BUNDLED / GENUS,),
    preprocessors=PHOTO,
    build_dataset=Deferred(f"{TRAINING}.pipeline:genus_dataset"),
    augmentations=AUGMENTATIONS,
    evaluate=Deferred(f"{TRAINING}.pipeline:evaluate_genus"),
)
SKY_COVER = _sky_task(
    name=COVER,
    paths=TaskPaths.of("cover"),
    bundled_models=(BUNDLED / COVER,),
    preprocessors=PHOTO,
    build_dataset=Deferred(f"{TRAINING}.pipeline:cover_dataset"),
    networks={"unet": Deferred(f"{TRAINING}.networks:sky_unet")},
    augmentations=AUGMENTATIONS,
    score_baselines=Deferred(f"{TRAINING}.scores:threshold_scores"),
    evaluate=Deferred(f"{TRAINING}.pipeline:evaluate_cover"),
)
SKY_TYPE = _sky_task(
    name=TYPE,
    paths=TaskPaths.of("type"),
    bundled_models=(BUNDLED / TYPE,),
    preprocessors={"sky_statistics": Preprocessor(sky_statistics, STATISTICS)},
    needs_bundled=(BUNDLED / COVER,),
    build_dataset=Deferred(f"{TRAINING}.pipeline:type_dataset"),
    evaluate=Deferred(f"{TRAINING}.pipeline:evaluate_type"),
)

SKY_CAMERA = Instrument(
    name="sky",
    tasks=(SKY_GENUS, SKY_COVER, SKY_TYPE),
    settings=Deferred(f"{TRAINING}.pipeline:SkySettings"),
    template=Path("pipelines/sky"),
    data_notes={
        DATA: "Put the collections here: `ccsn`, `hyta`, `wsiseg`, `tsi`, `swimcat` and `own`. "
        "With none, the pipeline learns from generated skies."
    },
    profile_with_data="standard",
)
