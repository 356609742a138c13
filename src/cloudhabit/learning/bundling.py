"""From a training run to a model bundle."""

import hashlib
import io
import logging
import shutil
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from cloudhabit.learning.architectures import Classifier
from cloudhabit.learning.datasets import Dataset
from cloudhabit.learning.metrics import score
from cloudhabit.learning.quantising import quantise
from cloudhabit.learning.recipe import Recipe
from cloudhabit.learning.runs import load_network
from cloudhabit.models.appearance import usual_ranges
from cloudhabit.models.card import Calibration, Card, Int8, Preprocessing, write_card
from cloudhabit.models.preprocessing import batches, preprocess
from cloudhabit.models.runtime import INT8_FILE, ONNX_FILE, WEIGHTS_FILE, Model, softmax

log = logging.getLogger(__name__)

OPSET = 17
CALIBRATION_PICTURES, RANGE_PICTURES = 128, 2000
MAX_INT8_LOSS = 0.01  # of accuracy on the validation split
MAX_EXPORT_ERROR = 0.01  # in logits
DECLINE_RANGE = (0.02, 0.5)


def write_bundle(run: Path, dataset: Dataset, name: str, task: str, folder: Path) -> Card:
    """The export must reproduce the network's answers on some validation pictures."""
    network, record = load_network(run)
    recipe = record.recipe
    onnx = to_onnx(
        network, preprocess(dataset.images[:2], recipe.preprocessing, recipe.image_size), _free_axes(recipe)
    )
    card = Card(
        name=name,
        task=task,
        classes=record.classes,
        can_decline=record.outputs > len(record.classes),
        network=recipe.model_dump() | {"parameters": record.parameters},
        preprocessing=Preprocessing(
            method=recipe.preprocessing, size=recipe.image_size, small_size=recipe.small_size
        ),
        calibration=Calibration(temperature=record.temperature),
        data=record.data,
        input_ranges=usual_ranges(_training_inputs(dataset, recipe, RANGE_PICTURES))
        if network.inputs == 1
        else {},
        scores=record.scores,
        onnx_sha256=hashlib.sha256(onnx).hexdigest(),
    )
    images = dataset.split("validation").sample(2 if dataset.masks else 32).images
    expected = _unrounded_logits(network, images, recipe)
    exported = Model(card, onnx).logits(images) * record.temperature
    np.testing.assert_allclose(exported, expected, rtol=1e-3, atol=MAX_EXPORT_ERROR)
    if card.can_decline and (validation := dataset.for_scoring("validation")).is_real.all():
        threshold = decline_threshold(Model(card, onnx), validation.images)
        calibration = Calibration(temperature=record.temperature, decline_above=threshold)
        card = card.model_copy(update={"calibration": calibration})
    folder.mkdir(parents=True, exist_ok=True)
    if recipe.int8:
        inputs = _training_inputs(dataset, recipe, CALIBRATION_PICTURES)
        card = _add_int8(Model(card, onnx), inputs, dataset, folder)
    (folder / ONNX_FILE).write_bytes(onnx)
    shutil.copyfile(run / WEIGHTS_FILE, folder / WEIGHTS_FILE)
    write_card(card, folder)
    return card


def decline_threshold(model: Model, real: list[np.ndarray]) -> float:
    """Just clear of real particles, for a model that saw only simulated photos doubts real ones faintly."""
    highest = np.quantile(softmax(model.logits(real))[:, -1], 0.995)
    return float(np.clip(2 * highest, *DECLINE_RANGE))


def _batches(images: list[np.ndarray], recipe: Recipe) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    return batches(images, recipe.preprocessing, recipe.image_size, recipe.small_size, Model.batch_size)


@torch.no_grad()
def _unrounded_logits(network: Classifier, images: list[np.ndarray], recipe: Recipe) -> np.ndarray:
    places, inputs = zip(*_batches(images, recipe), strict=True)
    logits = torch.cat([network(torch.from_numpy(batch)) for batch in inputs])
    return logits.numpy()[np.concatenate(places).argsort()]


def _training_inputs(dataset: Dataset, recipe: Recipe, count: int) -> list[np.ndarray]:
    """Batches of up to `count` real pictures, and as many simulated ones."""
    train = dataset.split("train")
    real, simulated = (train.take(train.is_real == wanted).sample(count) for wanted in (True, False))
    return [inputs for _, inputs in _batches(real.images + simulated.images, recipe)]


def _add_int8(exact: Model, inputs: list[np.ndarray], dataset: Dataset, folder: Path) -> Card:
    """Write the int8 form, and return a card with its scores, unless it costs too much accuracy."""
    quick = Model(exact.card, quantise(exact.weights, inputs))
    validation, test = dataset.for_scoring("validation"), dataset.for_scoring("test")
    before, after = (model.probabilities(validation.images) for model in (exact, quick))
    scores = {"validation": score(validation, after), "test": score(test, quick.probabilities(test.images))}
    change = scores["validation"]["accuracy"] - score(validation, before)["accuracy"]
    if change < -MAX_INT8_LOSS:
        log.warning("%s stays fp32, since int8 costs it %.1f points", exact.card.name, -100 * change)
        return exact.card
    (folder / INT8_FILE).write_bytes(quick.weights)
    int8 = Int8(
        sha256=hashlib.sha256(quick.weights).hexdigest(),
        same_answers=float(np.mean(before.argmax(axis=1) == after.argmax(axis=1))),
        accuracy_change=change,
    )
    return exact.card.model_copy(update={"int8": int8, "scores": scores})


def _free_axes(recipe: Recipe) -> dict[int, str]:
    if recipe.small_size:
        return {2: "side", 3: "side"}
    return {3: "profiles"} if recipe.preprocessing in ("curtain", "located_features") else {}


def to_onnx(network: torch.nn.Module, example: np.ndarray, sides: dict[int, str]) -> bytes:
    """`sides` names the input's axes, beyond the first, that may have any length."""
    # The tracing exporter is the quicker by far, and writes no local paths into the file.
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (torch.from_numpy(example),),
            buffer,  # type: ignore[arg-type]
            input_names=["images"],
            output_names=["logits"],
            dynamic_axes={
                "images": {0: "batch"} | sides,
                "logits": {0: "batch"} | (sides if 2 not in sides else {}),
            },
            opset_version=OPSET,
            dynamo=False,
        )
    return buffer.getvalue()
