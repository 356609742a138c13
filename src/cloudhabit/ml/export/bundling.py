"""From a training run to a model bundle."""

import hashlib
import io
import logging
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save

from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.export.quantising import quantise
from cloudhabit.ml.held_out import HeldOut, read_held_out, with_held_out, write_held_out
from cloudhabit.ml.metrics import Scores, score
from cloudhabit.ml.networks.architectures import Classifier, feed_for
from cloudhabit.ml.tasks import Task
from cloudhabit.ml.training.records import VALIDATION_FILE, TrainingRecord
from cloudhabit.ml.training.runs import load_network
from cloudhabit.models.appearance import Ranges, usual_ranges
from cloudhabit.models.card import Calibration, Card, Int8, Preprocessing, write_card
from cloudhabit.models.preprocessing import Feed
from cloudhabit.models.runtime import INT8_FILE, ONNX_FILE, OPSET, WEIGHTS_FILE, Model, softmax

log = logging.getLogger(__name__)

CALIBRATION_PICTURES, RANGE_PICTURES = 128, 2000
MAX_INT8_LOSS = 0.01  # of accuracy on the validation split
MAX_EXPORT_ERROR = 0.01  # in logits
DECLINE_RANGE = (0.02, 0.5)
TEACHERS_ONLY = {"frozen", "ensemble"}  # keys of a recipe, which say nothing on a card

Export = tuple[bytes, list[np.ndarray], np.ndarray]  # ONNX, some pictures, and the logits it must give them


def write_bundle(run: Path, dataset: Dataset, name: str, task: Task, folder: Path) -> Card:
    """The export must reproduce the run's answers on some validation pictures."""
    record, is_network = TrainingRecord.read(run), (run / WEIGHTS_FILE).is_file()
    onnx, images, expected = _export_network(run, dataset, task) if is_network else _saved_onnx(run, dataset)
    feed = feed_for(record.recipe, task)
    card = _card(record, name, task, onnx, _input_ranges(dataset, feed))
    model, held_out = Model(card, onnx, feed), read_held_out(run)
    exported = model.logits(images) * record.temperature
    np.testing.assert_allclose(exported, expected, rtol=1e-3, atol=MAX_EXPORT_ERROR)
    if model.card.can_decline and (validation := dataset.for_scoring("validation")).is_real.all():
        threshold = decline_threshold(model, validation.images)
        calibration = Calibration(temperature=record.temperature, decline_above=threshold)
        model = _with_card(model, calibration=calibration)
    if record.start:
        model = _with_card(model, **_inherited(model.card, record.start))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ONNX_FILE).write_bytes(onnx)
    if is_network:
        _save_halved(run / WEIGHTS_FILE, folder / WEIGHTS_FILE)
    if is_network and record.recipe.int8:
        model = _int8_unless_worse(model, dataset, held_out)
    if held_out is not None:
        write_held_out(held_out, folder)
    if model.card.int8:
        (folder / INT8_FILE).write_bytes(model.weights)
    if model.card.int8 or task.counted:
        model = _with_card(model, scores=model.card.scores | _test_scores(model, dataset, task, held_out))
    write_card(model.card, folder)
    return model.card


def _with_card(model: Model, **changes: object) -> Model:
    return replace(model, card=model.card.model_copy(update=changes))


def _inherited(card: Card, start: Card) -> dict[str, object]:
    """What a fine-tuned model owes to the one that it started from."""
    ranges = {
        name: (min(low, start.input_ranges[name][0]), max(high, start.input_ranges[name][1]))
        for name, (low, high) in card.input_ranges.items()
        if name in start.input_ranges
    }
    return {
        "network": card.network | {"start_from": start.label},
        "calibration": start.calibration.model_copy(update={"temperature": card.calibration.temperature}),
        "data": card.data.after(start.data),
        "input_ranges": card.input_ranges | ranges,
    }


def _test_scores(model: Model, dataset: Dataset, task: Task, held_out: HeldOut | None) -> dict[str, Scores]:
    """Where fine-tuning took the test split too, the scores are those of all its cross-validation."""
    test = dataset.for_scoring("test")
    if held_out is not None and test.is_real.all() and test.rows["id"].isin(held_out.index).all():
        test = dataset.take(dataset.is_real)
    served = with_held_out(model.probabilities(test.images), test, held_out)
    scores = {"test": score(test, served)}
    if task.counted and (counted := task.counted(test, served)).any():
        scores["test_counted"] = score(test.take(counted), served[counted])
    return scores


def _save_halved(source: Path, target: Path) -> None:
    """A GPU works in float16 anyway. The norms' statistics could overflow it, and are few."""
    weights = {name: each.half() if each.ndim > 1 else each for name, each in load_file(source).items()}
    target.write_bytes(save(weights))  # `save_file` would let only its owner read it


def _export_network(run: Path, dataset: Dataset, task: Task) -> Export:
    network, _ = load_network(run, task)
    images = dataset.split("validation").sample(2 if dataset.masks else 32).images
    return to_onnx(network, dataset.images[:2]), images, _unrounded_logits(network, images)


def _saved_onnx(run: Path, dataset: Dataset) -> Export:
    """A classical classifier's run holds ONNX already."""
    images = dataset.for_scoring("validation").images
    return (run / ONNX_FILE).read_bytes(), images, np.load(run / VALIDATION_FILE)


def _card(record: TrainingRecord, name: str, task: Task, onnx: bytes, input_ranges: Ranges) -> Card:
    recipe = record.recipe
    return Card(
        name=name,
        task=task.name,
        classes=record.classes,
        parents=record.parents,
        can_decline=record.outputs > len(record.classes),
        network=recipe.model_dump(exclude=TEACHERS_ONLY) | {"parameters": record.parameters},
        preprocessing=Preprocessing(
            method=recipe.preprocessing, size=recipe.image_size, small_size=recipe.small_size
        ),
        calibration=Calibration(temperature=record.temperature),
        data=record.data,
        input_ranges=input_ranges,
        scores=record.scores,
        onnx_sha256=hashlib.sha256(onnx).hexdigest(),
    )


def _input_ranges(dataset: Dataset, feed: Feed) -> Ranges:
    is_grey = feed.preprocessor.channels == 1
    return usual_ranges(_training_inputs(dataset, feed, RANGE_PICTURES)) if is_grey else {}


def decline_threshold(model: Model, real: list[np.ndarray]) -> float:
    """Just clear of real pictures, for a model that learnt to decline from simulation doubts them faintly."""
    highest = np.quantile(softmax(model.logits(real))[:, -1], 0.995)
    return float(np.clip(2 * highest, *DECLINE_RANGE))


@torch.no_grad()
def _unrounded_logits(network: Classifier, images: list[np.ndarray]) -> np.ndarray:
    places, inputs = zip(*network.feed.batches(images, Model.batch_size), strict=True)
    logits = torch.cat([network(torch.from_numpy(batch)) for batch in inputs])
    return logits.numpy()[np.concatenate(places).argsort()]


def _training_inputs(dataset: Dataset, feed: Feed, count: int) -> list[np.ndarray]:
    """Batches of up to `count` real pictures, and as many simulated ones."""
    train = dataset.split("train")
    real, simulated = (train.take(train.is_real == wanted).sample(count) for wanted in (True, False))
    return [inputs for _, inputs in feed.batches(real.images + simulated.images, Model.batch_size)]


def _int8_unless_worse(exact: Model, dataset: Dataset, held_out: HeldOut | None) -> Model:
    inputs = _training_inputs(dataset, exact.feed, CALIBRATION_PICTURES)
    quick = replace(exact, weights=quantise(exact.weights, inputs))
    validation = dataset.for_scoring("validation")
    before, after = (model.probabilities(validation.images) for model in (exact, quick))
    scores = score(validation, with_held_out(after, validation, held_out))
    change = score(validation, after)["accuracy"] - score(validation, before)["accuracy"]
    if change < -MAX_INT8_LOSS:
        log.warning("%s stays fp32, since int8 costs it %.1f points", exact.card.name, -100 * change)
        return exact
    int8 = Int8(
        sha256=hashlib.sha256(quick.weights).hexdigest(),
        same_answers=float(np.mean(before.argmax(axis=1) == after.argmax(axis=1))),
        accuracy_change=change,
    )
    return _with_card(quick, int8=int8, scores={"validation": scores})


def to_onnx(network: Classifier, examples: list[np.ndarray]) -> bytes:
    width = {3: "width"} if network.feed.preprocessor.any_width else {}
    sides = {2: "side", 3: "side"} if network.feed.small_size else width
    # The tracing exporter is the quicker by far, and writes no local paths into the file.
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (torch.from_numpy(network.feed.inputs(examples)),),
            buffer,  # type: ignore[arg-type]
            input_names=["images"],
            output_names=["logits"],
            dynamic_axes={"images": {0: "batch"} | sides, "logits": {0: "batch"} | width},
            opset_version=OPSET,
            dynamo=False,
        )
    return buffer.getvalue()
