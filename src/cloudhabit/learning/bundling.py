"""From a training run to a model bundle."""

import hashlib
import io
import shutil
import warnings
from pathlib import Path

import numpy as np
import torch

from cloudhabit.learning.architectures import Classifier
from cloudhabit.learning.datasets import Dataset
from cloudhabit.learning.runs import load_network
from cloudhabit.learning.training import inputs_for
from cloudhabit.models.card import Calibration, Card, Preprocessing, write_card
from cloudhabit.models.runtime import ONNX_FILE, WEIGHTS_FILE, Model

OPSET = 17
MAX_EXPORT_ERROR = 0.01  # in logits


def write_bundle(run: Path, dataset: Dataset, name: str, task: str, folder: Path) -> Card:
    """The export must reproduce the network's answers on some validation pictures."""
    network, record = load_network(run)
    recipe = record.recipe
    onnx = _to_onnx(network, recipe.image_size)
    card = Card(
        name=name,
        task=task,
        classes=record.classes,
        can_decline=record.outputs > len(record.classes),
        network=recipe.model_dump() | {"parameters": record.parameters},
        preprocessing=Preprocessing(method=recipe.preprocessing, size=recipe.image_size),
        calibration=Calibration(temperature=record.temperature),
        data=record.data,
        scores=record.scores,
        onnx_sha256=hashlib.sha256(onnx).hexdigest(),
    )
    images = dataset.split("validation").sample(32).images
    with torch.no_grad():
        expected = network(inputs_for(images, recipe)).numpy()
    exported = Model(card, onnx).logits(images) * record.temperature
    np.testing.assert_allclose(exported, expected, rtol=1e-3, atol=MAX_EXPORT_ERROR)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ONNX_FILE).write_bytes(onnx)
    shutil.copyfile(run / WEIGHTS_FILE, folder / WEIGHTS_FILE)
    write_card(card, folder)
    return card


def _to_onnx(network: Classifier, size: int) -> bytes:
    # The tracing exporter is the quicker by far, and writes no paths of this machine into the file.
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            network,
            (torch.zeros(2, 1, size, size, dtype=torch.uint8),),
            buffer,  # type: ignore[arg-type]
            input_names=["images"],
            output_names=["logits"],
            dynamic_axes={"images": {0: "batch"}, "logits": {0: "batch"}},
            opset_version=OPSET,
            dynamo=False,
        )
    return buffer.getvalue()
