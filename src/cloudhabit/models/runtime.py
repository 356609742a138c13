"""Running a model bundle with ONNX Runtime. Nothing here unpickles, or needs torch."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import onnxruntime

from cloudhabit.core.parallel import usable_cores
from cloudhabit.errors import InputError
from cloudhabit.models.card import CARD_FILE, Card, read_card
from cloudhabit.models.preprocessing import Feed, Preprocessor

OPSET = 17
ONNX_FILE = "model.onnx"
INT8_FILE = "model.int8.onnx"
WEIGHTS_FILE = "weights.safetensors"
HELD_OUT_FILE = "held_out.csv"
BUNDLE_FILES = (CARD_FILE, ONNX_FILE, INT8_FILE, WEIGHTS_FILE, HELD_OUT_FILE)
BUNDLED = Path(__file__).parent / "bundled"  # one folder for each model


def softmax(logits: np.ndarray) -> np.ndarray:
    raised = np.exp(logits - logits.max(axis=1, keepdims=True))
    return raised / raised.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Model:
    card: Card
    weights: bytes
    feed: Feed
    batch_size: ClassVar[int] = 8  # larger batches spill out of the CPU's cache and run slower
    max_workers: ClassVar[int | None] = None  # how many processes should share it, unless the user says

    def __reduce__(self) -> tuple[Any, ...]:
        # Each worker process starts its own session.
        return type(self), tuple(getattr(self, each.name) for each in fields(self))

    @cached_property
    def _session(self) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # work is spread over processes instead
        return onnxruntime.InferenceSession(self.weights, options, providers=["CPUExecutionProvider"])

    def run(self, inputs: np.ndarray) -> np.ndarray:
        """The network's own logits for one preprocessed batch."""
        return self._session.run(None, {"images": inputs})[0]

    def logits(self, images: Sequence[np.ndarray]) -> np.ndarray:
        """Calibrated logits: one for each class, and one more if the model can decline.

        A model that classifies cells gives two more axes, for the rows and columns of its input.
        """
        logits = np.empty((0, len(self.card.classes) + self.card.can_decline))
        for places, inputs in self.feed.batches(images, self.batch_size):
            outputs = self.run(inputs)
            if not len(logits):
                logits = np.empty((len(images), *outputs.shape[1:]), "f8" if outputs.ndim == 2 else "f4")
            logits[places] = outputs
        return logits / self.card.calibration.temperature

    def probabilities(self, images: Sequence[np.ndarray]) -> np.ndarray:
        """The probability of each class, given that the picture shows one of them."""
        return softmax(self.logits(images)[:, : len(self.card.classes)])


def load_model(folder: Path, preprocessors: Mapping[str, Preprocessor], fp32: bool = False) -> Model:
    """The bundle's int8 form if it has one, unless `fp32` is asked for."""
    card = read_card(folder)
    wanted = card.preprocessing
    if wanted.method not in preprocessors:
        raise InputError(
            f"{folder / CARD_FILE}: the preprocessing '{wanted.method}' is unknown to this release; "
            "upgrade cloudhabit"
        )
    if fp32:
        card = card.model_copy(update={"int8": None})
    path = folder / (INT8_FILE if card.int8 else ONNX_FILE)
    onnx = path.read_bytes() if path.is_file() else b""
    if hashlib.sha256(onnx).hexdigest() != card.served_sha256:
        raise InputError(
            f"{path} is missing, or is not the file that the card names; copy or export the model again"
        )
    return Model(card, onnx, Feed(preprocessors[wanted.method], wanted.size, wanted.small_size))


def workers_for(model: Model | None) -> int:
    return min(usable_cores(), (model and model.max_workers) or usable_cores())
