"""The particle probes' record for the shared pipeline."""

from pathlib import Path

import pyarrow as pa

from cloudhabit.core.deferred import Deferred
from cloudhabit.ml.paths import BUILD, DATA, RESULTS, TaskPaths
from cloudhabit.ml.tasks import Instrument, NamedFiles, Task
from cloudhabit.models.preprocessing import Preprocessor
from cloudhabit.models.runtime import Model
from cloudhabit.particles.preprocessing import align_particle, stretch_and_orient, zoom_to_silhouette
from cloudhabit.particles.probes.known import DEFAULT_PROBE
from cloudhabit.particles.rows import RowSettings
from cloudhabit.particles.runs.run import ParticleRun
from cloudhabit.particles.sources import read_bytes

TRAINING = f"{__package__}.training"
CAMPAIGNS, LABELS, AIRCRAFT = DATA / "campaigns", DATA / "labels", DATA / "aircraft"
FRAMES = BUILD / "frames.parquet"


def _schema(model: Model) -> pa.Schema:
    return ParticleRun([], RowSettings(model)).schema


def _run_on_files(model: Model, files: NamedFiles) -> ParticleRun:
    parts = (part for name, content in files for part in read_bytes(name, content))
    return ParticleRun([Path(name) for name, _ in files], RowSettings(model), parts=parts)


HABIT = Task(
    name="habit",
    paths=TaskPaths(
        "habit",
        check_page=RESULTS / "labels-check.html",
        comparison_page=RESULTS / "comparison/index.html",
        figures=RESULTS / "comparison",
        metrics=RESULTS / "metrics.json",
    ),
    bundled_models=DEFAULT_PROBE.bundled_models,
    preprocessors={
        "stretch_and_orient": Preprocessor(stretch_and_orient),
        "align_particle": Preprocessor(align_particle),
        "zoom_to_silhouette": Preprocessor(zoom_to_silhouette),
    },
    schema=_schema,
    run_on_files=_run_on_files,
    needs_bundled=tuple(filter(None, [DEFAULT_PROBE.outline_model])),
    simulate=Deferred(f"{TRAINING}.sets:simulate"),
    build_dataset=Deferred(f"{TRAINING}.sets:build_dataset"),
    augmentations={"full": Deferred(f"{TRAINING}.augmentation:flip_warp_and_relight")},
    counted=Deferred(f"{TRAINING}.sets:counted_as_ice"),
    score_baselines=Deferred(f"{TRAINING}.baselines:score_baselines"),
)

PARTICLE_PROBE = Instrument(
    name=DEFAULT_PROBE.name,
    tasks=(HABIT,),
    settings=Deferred(f"{TRAINING}.settings:ProbeSettings"),
    template=Path(),
    data_notes={
        CAMPAIGNS: "Put sheets here, in one folder for each campaign.",
        LABELS: "Put labels here, as class folders of particles or as CSV files.",
        AIRCRAFT: "Put the aircraft's ICARTT, NASA Ames or CSV files here.",
    },
    write_demo=DEFAULT_PROBE.write_demo,
)
