"""The sky tasks' part in the `dataset` and `evaluate` stages. Those that need torch import it late."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cloudhabit.ml.data.datasets import Dataset, DatasetParts, load_dataset
from cloudhabit.ml.data.splits import Shares, read_ledger
from cloudhabit.ml.paths import DATA, LEDGER
from cloudhabit.ml.recipe import InstrumentSettings, Recipe
from cloudhabit.ml.training.records import TrainingRecord
from cloudhabit.sky.genera import genus_scores
from cloudhabit.sky.instrument import SKY_COVER, SKY_GENUS, SKY_TYPE
from cloudhabit.sky.training.scores import cover_scores, threshold_accuracy
from cloudhabit.sky.training.sets import (
    cover_set,
    genus_set,
    masked_samples,
    placed_rows,
    swimcat_set,
    type_set,
)


class SkySettings(InstrumentSettings):
    shares: Shares
    test_days: list[str] = []


def genus_dataset(settings: SkySettings, recipe: Recipe) -> DatasetParts:
    photos = genus_set(DATA, settings.shares, read_ledger(LEDGER))
    return DatasetParts(photos, photos.rows)


def cover_dataset(settings: SkySettings, recipe: Recipe) -> DatasetParts:
    """A frozen teacher of genera also finds the ground in the genus photos, which adds landscapes."""
    samples = masked_samples(DATA)
    photos = cover_set(samples, placed_rows(samples, settings.shares, settings.test_days), recipe.image_size)
    teacher = SKY_GENUS.paths.run("teacher")
    if TrainingRecord.exists(teacher) and (own := TrainingRecord.read(teacher).recipe).frozen:
        photos += _horizons(own, recipe.image_size)
    return DatasetParts(photos)


def _horizons(teacher: Recipe, size: int) -> Dataset:
    from cloudhabit.ml.training.frozen import backbone, embed
    from cloudhabit.sky.training.horizons import horizon_set

    photos = load_dataset(SKY_GENUS.paths.dataset).split("train")
    patches = [grid for _, grid in embed(backbone(teacher, SKY_GENUS), photos.images)]
    return horizon_set(photos, np.array(patches), size)


def type_dataset(settings: SkySettings, recipe: Recipe) -> DatasetParts:
    sky_finder = SKY_COVER.load(SKY_COVER.paths.bundle())
    return DatasetParts(type_set(DATA, sky_finder, settings.shares, settings.test_days))


def evaluate_genus(settings: SkySettings, recipes: Mapping[str, Recipe]) -> dict[str, Any]:
    test = load_dataset(SKY_GENUS.paths.dataset).split("test")
    shares = SKY_GENUS.load(SKY_GENUS.paths.bundle()).probabilities(test.images)
    return {"genus": {"data": test.origin} | genus_scores(test.targets, shares)}


def evaluate_cover(settings: SkySettings, recipes: Mapping[str, Recipe]) -> dict[str, Any]:
    """Each collection's test photos, at their own size."""
    model = SKY_COVER.load(SKY_COVER.paths.bundle())
    samples = {each.id: each for each in masked_samples(DATA)}
    scores = {}
    for name, rows in load_dataset(SKY_COVER.paths.dataset).rows.groupby("campaign"):
        if "test" in set(rows["split"]):
            learnt, held = (
                [samples[each] for each in rows["id"][rows["split"] == split]] for split in ("train", "test")
            )
            baseline = {"data": rows["origin"].iloc[0], "threshold": threshold_accuracy(learnt or held, held)}
            scores[f"cover_{name}"] = baseline | cover_scores(model, held)
    return scores


def evaluate_type(settings: SkySettings, recipes: Mapping[str, Recipe]) -> dict[str, Any]:
    """Each classifier, with one day at a time left out."""
    from cloudhabit.ml.networks.architectures import feed_for
    from cloudhabit.ml.networks.classical import score_by_family

    dataset = load_dataset(SKY_TYPE.paths.dataset)
    by_day = {
        "type_each_training_day_left_out": dataset.take(dataset.rows["split"] != "test"),
        "type_each_day_left_out": dataset,
        "type_swimcat_by_date": swimcat_set(DATA),
    }

    def headline(name: str, photos: Dataset) -> dict[str, Any]:
        scores = score_by_family(name, photos, feed_for(recipes[name], SKY_TYPE))
        return {key: scores[key] for key in ("data", "accuracy", "macro_f1")}

    return {
        title: {name: headline(name, photos) for name in recipes}
        for title, photos in by_day.items()
        if photos.rows["family"].nunique() > 1
    }
