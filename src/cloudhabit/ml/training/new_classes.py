"""Fitting the outputs of classes that a model did not have, before the rest of it is trained.

At the small steps that keep its other classes, they would hardly leave their start.
"""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from cloudhabit.ml.networks.architectures import Classifier
from cloudhabit.ml.training.losses import divided

STEPS, LEARNING_RATE = 300, 0.1
PRIOR_VARIANCE = 30  # of each weight, on features of unit length


def fit_new_outputs(
    network: Classifier,
    new: list[int],
    inputs: torch.Tensor,
    targets: torch.Tensor,
    draw: torch.Tensor,
    parents: np.ndarray | None,
) -> None:
    """A logistic regression on the last layer's inputs, for a draw of the pictures."""
    chosen, drawn = draw.unique(return_counts=True)
    head = [layer for layer in network.modules() if isinstance(layer, nn.Linear)][-1]
    device = head.weight.device
    features, wanted = _features(network, head, inputs[chosen]), targets[chosen].to(device)
    counts = drawn.float().to(device)
    members = wanted[:, new].nan_to_num().sum(1) > 0.5
    if not members.any():
        return
    counts /= counts[members].mean()  # each of their labels counts once
    centre = features[members].mean(0)
    scale = (features - centre).norm(dim=1).mean()
    units, before = (features - centre) / scale, head(features).detach()
    slopes, biases = (
        torch.zeros(len(new), size, device=device, requires_grad=True) for size in (units.shape[1], 1)
    )
    optimizer, spread = (
        torch.optim.Adam([slopes, biases], LEARNING_RATE),
        torch.eye(before.shape[1], device=device)[new],
    )
    for _ in range(STEPS):
        optimizer.zero_grad()
        outputs = network.subclasses(before + (units @ slopes.T + biases.T) @ spread)
        shares = wanted if parents is None else divided(wanted, outputs, parents)
        losses = functional.cross_entropy(outputs, shares, reduction="none")
        (losses @ counts + slopes.square().sum() / (2 * PRIOR_VARIANCE)).backward()
        optimizer.step()
    with torch.no_grad():
        head.weight[new] += slopes / scale
        head.bias[new] += biases[:, 0] - slopes @ centre / scale


@torch.no_grad()
def _features(network: Classifier, head: nn.Linear, inputs: torch.Tensor) -> torch.Tensor:
    seen: list[torch.Tensor] = []
    with head.register_forward_pre_hook(lambda _, given: seen.append(given[0])):
        for batch in inputs.split(64):
            network.eval()(batch.to(head.weight.device))
    return torch.cat(seen)
