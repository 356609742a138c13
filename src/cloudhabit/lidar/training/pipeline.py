"""The lidar's part in the `simulate`, `dataset`, `baselines` and `evaluate` stages."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from pydantic import Field

from cloudhabit.core.files import write_text
from cloudhabit.lidar.formats.hdf import LEVEL_1B
from cloudhabit.lidar.instrument import SCENES
from cloudhabit.lidar.targets import target_with
from cloudhabit.lidar.training.baseline import fit_thresholds
from cloudhabit.lidar.training.scores import by_lighting, class_table
from cloudhabit.lidar.training.sets import catalogue, curtain_set, find_pairs
from cloudhabit.lidar.training.simulation import write_generated
from cloudhabit.ml.data.datasets import Dataset, DatasetParts, load_dataset
from cloudhabit.ml.data.splits import Shares, read_ledger
from cloudhabit.ml.metrics import Scores, score
from cloudhabit.ml.paths import DATA, LEDGER, RESULTS
from cloudhabit.ml.recipe import InstrumentSettings, Recipe, Settings

SIMULATED = SCENES.paths.built / "simulated"
CLASS_TABLE = RESULTS / SCENES.key / "classes.csv"


class SimulatedGranules(Settings):
    granules: int = Field(ge=4)
    records: int = Field(ge=5)  # of 15 shots, in each granule


class LidarSettings(InstrumentSettings):
    IN_PROFILE = ("simulation", "max_tiles")

    shares: Shares
    target: str = "feature_type"
    simulation: SimulatedGranules | None = None
    max_tiles: int = Field(default=0, ge=0)


def simulate(settings: LidarSettings) -> None:
    SIMULATED.mkdir(parents=True, exist_ok=True)
    if settings.simulation and not catalogue(DATA, LEVEL_1B):
        write_generated(SIMULATED, settings.simulation.granules, settings.simulation.records)


def build_dataset(settings: LidarSettings, recipe: Recipe) -> DatasetParts:
    pairs = find_pairs(DATA) or find_pairs(SIMULATED)
    return curtain_set(pairs, settings.target, settings.shares, settings.max_tiles, read_ledger(LEDGER))


def _baselines(dataset: Dataset) -> dict[str, Callable]:
    """The thresholds know feature types alone."""
    knows = target_with(dataset.classes) == "feature_type"
    return {"threshold": fit_thresholds(dataset).probabilities} if knows else {}


def score_baselines(dataset: Dataset) -> dict[str, dict[str, Scores]]:
    held = {split: dataset.split(split) for split in ("validation", "test")}
    return {
        name: {split: score(tiles, classify(tiles.images)) for split, tiles in held.items()}
        for name, classify in _baselines(dataset).items()
    }


def evaluate(settings: LidarSettings, recipes: Mapping[str, Recipe]) -> dict[str, Any]:
    """Every strategy's macro F1 by day and by night. Each class's F1 and IoU go to a table."""
    from cloudhabit.ml.training.loop import best_device, predict
    from cloudhabit.ml.training.runs import load_network

    dataset = load_dataset(SCENES.paths.dataset)
    rivals: dict[str, Callable] = {
        name: partial(predict, load_network(SCENES.paths.run(name), SCENES)[0].to(best_device()))
        for name in recipes
    }
    test = dataset.split("test")
    scores = {name: by_lighting(test, classify) for name, classify in (rivals | _baselines(dataset)).items()}
    write_text(CLASS_TABLE, class_table(scores).to_csv(index=False, float_format="%.3f", lineterminator="\n"))
    figures = {
        name: {part: each["macro_f1"] for part, each in parts.items()} for name, parts in scores.items()
    }
    return {**figures, "data": dataset.origin}
