"""Turning an ONNX network's convolutions into 8-bit ones."""

import logging
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization


class _Batches(quantization.CalibrationDataReader):
    def __init__(self, inputs: list[np.ndarray]) -> None:
        self.batches = ({"images": batch} for batch in inputs)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.batches, None)


def quantise(fp32: bytes, inputs: list[np.ndarray]) -> bytes:
    """`inputs` are preprocessed batches, which set the range of each layer's values."""
    logging.disable(logging.WARNING)  # the quantiser advises on the root logger
    try:
        with tempfile.TemporaryDirectory() as scratch:
            given, tidied, made = (Path(scratch, f"{name}.onnx") for name in ("given", "tidied", "made"))
            given.write_bytes(fp32)
            quantization.quant_pre_process(given, tidied, skip_symbolic_shape=True)
            quantization.quantize_static(
                tidied,
                made,
                _Batches(inputs),
                quantization.QuantFormat.QOperator,
                op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool", "GlobalAveragePool"],
                nodes_to_exclude=_stem(onnx.load(tidied)),
                per_channel=True,
                # Without VNNI, x86 adds two products in 16 bits. Weights of 7 bits cannot overflow that.
                reduce_range=True,
                activation_type=quantization.QuantType.QUInt8,
                weight_type=quantization.QuantType.QInt8,
            )
            return made.read_bytes()
    finally:
        logging.disable(logging.NOTSET)


def _stem(model: onnx.ModelProto) -> list[str]:
    """The nodes before the second convolution. Over one channel, int8 is the slower."""
    nodes = model.graph.node
    convolutions = [at for at, node in enumerate(nodes) if node.op_type == "Conv"]
    return [node.name for node in nodes[: convolutions[1]]]
