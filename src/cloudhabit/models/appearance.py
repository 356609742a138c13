"""A few numbers for how a network's inputs look, by which drift from the training set shows."""

import numpy as np

TAIL = 0.005  # the share of training pictures beyond each end of a range

Ranges = dict[str, tuple[float, float]]


def appearance(inputs: np.ndarray) -> dict[str, np.ndarray]:
    """Of each preprocessed picture, from every fourth row."""
    rows = inputs[:, 0, ::4].astype(np.float32)
    return {
        "brightness": rows.mean(axis=(1, 2)),
        "contrast": rows.std(axis=(1, 2)),
        "roughness": np.abs(np.diff(rows)).mean(axis=(1, 2)),
    }


def usual_ranges(batches: list[np.ndarray]) -> Ranges:
    seen = list(map(appearance, batches))
    ends = {
        name: np.quantile(np.concatenate([each[name] for each in seen]), [TAIL, 1 - TAIL]) for name in seen[0]
    }
    return {name: (round(float(low), 2), round(float(high), 2)) for name, (low, high) in ends.items()}


def is_unusual(inputs: np.ndarray, ranges: Ranges) -> np.ndarray:
    unusual = np.zeros(len(inputs), bool)
    for name, values in appearance(inputs).items():
        low, high = ranges.get(name, (-np.inf, np.inf))
        unusual |= (values < low) | (values > high)
    return unusual
