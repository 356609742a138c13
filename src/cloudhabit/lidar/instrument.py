"""The lidar's record for the shared pipeline. It imports without the lidar extra."""

from pathlib import Path

from cloudhabit.core.deferred import Deferred
from cloudhabit.lidar.channels import CHANNELS, FEATURE_CHANNELS, located_features, whole_curtain
from cloudhabit.ml.paths import DATA, TaskPaths
from cloudhabit.ml.tasks import Instrument, Task
from cloudhabit.models.preprocessing import Preprocessor

TRAINING = f"{__package__}.training"

SCENES = Task(
    name="lidar",
    paths=TaskPaths.of("scenes"),
    preprocessors={
        "curtain": Preprocessor(whole_curtain, len(CHANNELS), any_width=True),
        "located_features": Preprocessor(located_features, FEATURE_CHANNELS, any_width=True),
    },
    schema=Deferred(f"{__package__}.rows:schema_for"),
    run_on_files=Deferred(f"{__package__}.rows:GranuleRun"),
    simulate=Deferred(f"{TRAINING}.pipeline:simulate"),
    build_dataset=Deferred(f"{TRAINING}.pipeline:build_dataset"),
    networks={
        "unet2d": Deferred(f"{TRAINING}.networks:curtain_unet"),
        "unet1d": Deferred(f"{TRAINING}.networks:profile_unet"),
        "recurrent": Deferred(f"{TRAINING}.networks:recurrent_unet"),
        "features": Deferred(f"{TRAINING}.networks:feature_classifier"),
    },
    augmentations={"track": Deferred(f"{TRAINING}.networks:reverse_track")},
    score_baselines=Deferred(f"{TRAINING}.pipeline:score_baselines"),
    evaluate=Deferred(f"{TRAINING}.pipeline:evaluate"),
)

LIDAR = Instrument(
    name="lidar",
    tasks=(SCENES,),
    settings=Deferred(f"{TRAINING}.pipeline:LidarSettings"),
    template=Path("pipelines/lidar"),
    data_notes={
        DATA: "Put CALIOP's Level 1B files and their Vertical Feature Masks here. "
        "With none, the pipeline learns from simulated ones."
    },
    profile_with_data="standard",
    extra="lidar",
)
