"""Which parts of a picture drive a network's answer."""

import numpy as np
import pandas as pd
import torch
from matplotlib.figure import Figure
from torch import nn
from torch.nn import functional

from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.networks.architectures import Classifier
from cloudhabit.particles.experiments.figures import saliency_maps

MIN_MAP_SIDE = 4


def saliency(network: Classifier, validation: Dataset, name: str) -> tuple[pd.DataFrame, Figure]:
    """Of the first picture of each class, which is a real one if there is any."""
    shown = validation.take(validation.rows.drop_duplicates("label").sort_values("label").index)
    inputs = torch.from_numpy(network.feed.inputs(shown.images))
    guesses, gradients, grad_cams = explain(network, inputs)
    table = shown.rows[["id", "origin", "label"]].assign(predicted=np.take(shown.classes, guesses))
    captions = [f"({row.origin})\n{row.label}\n→ {row.predicted}" for row in table.itertuples()]
    return table, saliency_maps(captions, inputs[:, 0].numpy(), gradients, grad_cams, f"What {name} looks at")


def explain(network: Classifier, inputs: torch.Tensor) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The predicted classes, and for each picture two maps of its size.

    The first is the paper's: the size of the score's gradient at each pixel. The second is Grad-CAM
    (Selvaraju et al. 2017) on the last feature map that is still large enough to show a place.
    """
    maps: list[torch.Tensor] = []
    hooks = [
        layer.register_forward_hook(lambda _layer, _inputs, output: maps.append(output))
        for layer in network.modules()
        if isinstance(layer, nn.Conv2d)
    ]
    pixels = inputs.float().requires_grad_()
    scores, guesses = network.eval()(pixels).max(dim=1)
    for hook in hooks:
        hook.remove()
    features = [each for each in maps if each.shape[-1] >= MIN_MAP_SIDE][-1]
    by_pixel, by_feature = torch.autograd.grad(scores.sum(), (pixels, features))
    coarse = (by_feature.mean((2, 3), keepdim=True) * features).sum(1, keepdim=True).relu()
    grad_cam = functional.interpolate(coarse.detach(), pixels.shape[2:], mode="bilinear")
    return guesses.numpy(), by_pixel.abs()[:, 0].numpy(), grad_cam[:, 0].numpy()
