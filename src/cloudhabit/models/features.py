"""A network's features: what its last layer sees of a picture."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cloudhabit.errors import InputError
from cloudhabit.models.runtime import Model


@dataclass(frozen=True)
class FeatureModel(Model):
    """Its graph ends before the last layer."""

    @classmethod
    def of(cls, model: Model) -> FeatureModel:
        import onnx

        network = onnx.load_from_string(model.weights)
        if not (layers := [node for node in network.graph.node if node.op_type in ("Gemm", "QGemm")]):
            raise InputError(
                f"{model.card.name} ends in no dense layer, so it has no features; use a bundled model"
            )
        del network.graph.output[:]
        network.graph.output.add(name=layers[-1].input[0])
        return cls(model.card, network.SerializeToString(), model.feed)

    def features(self, images: Sequence[np.ndarray]) -> np.ndarray:
        """One row for each picture."""
        batches = list(self.feed.batches(images or [np.zeros((8, 8), np.uint8)], self.batch_size))
        order = np.argsort(np.concatenate([places for places, _ in batches]))
        return np.concatenate([self.run(inputs) for _, inputs in batches], dtype=np.float32)[
            order[: len(images)]
        ]
