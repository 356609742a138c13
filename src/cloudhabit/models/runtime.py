"""Running a model bundle with ONNX Runtime. Nothing here unpickles, or needs torch."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import onnxruntime

from cloudhabit.errors import InputError
from cloudhabit.models.card import Card, read_card
from cloudhabit.models.preprocessing import preprocess

ONNX_FILE = "model.onnx"
WEIGHTS_FILE = "weights.safetensors"
BUNDLED_HABIT_MODEL = Path(__file__).parent / "bundled" / "habit"
BATCH_SIZE = 16  # larger batches spill out of the CPU's cache and run slower


def softmax(logits: np.ndarray) -> np.ndarray:
    raised = np.exp(logits - logits.max(axis=1, keepdims=True))
    return raised / raised.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Model:
    card: Card
    onnx: bytes

    def __reduce__(self) -> tuple:
        # Each worker process starts its own session.
        return Model, (self.card, self.onnx)

    @cached_property
    def _session(self) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # work is spread over processes instead
        return onnxruntime.InferenceSession(self.onnx, options, providers=["CPUExecutionProvider"])

    def logits(self, images: Sequence[np.ndarray]) -> np.ndarray:
        """Calibrated logits: one for each class, and one more if the model can decline."""
        feed = self.card.preprocessing
        logits = np.empty((len(images), len(self.card.classes) + self.card.can_decline))
        for start in range(0, len(images), BATCH_SIZE):
            part = slice(start, start + BATCH_SIZE)
            logits[part] = self._session.run(
                None, {"images": preprocess(images[part], feed.method, feed.size)}
            )[0]
        return logits / self.card.calibration.temperature

    def probabilities(self, images: Sequence[np.ndarray]) -> np.ndarray:
        """The probability of each class, given that the picture shows one of them."""
        return softmax(self.logits(images)[:, : len(self.card.classes)])


def load_model(folder: Path) -> Model:
    card = read_card(folder)
    path = folder / ONNX_FILE
    onnx = path.read_bytes() if path.is_file() else b""
    if hashlib.sha256(onnx).hexdigest() != card.onnx_sha256:
        raise InputError(
            f"{path} is missing, or is not the file that the card names; copy or export the model again"
        )
    return Model(card, onnx)
