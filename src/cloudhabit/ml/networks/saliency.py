"""Which parts of a picture drive a network's answer."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from cloudhabit.ml.networks.architectures import Classifier

MIN_MAP_SIDE = 4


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
