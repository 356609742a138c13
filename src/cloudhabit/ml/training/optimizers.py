"""The optimizers that a recipe can name."""

import torch
from torch import nn

from cloudhabit.ml.recipe import Recipe

MUON_MOMENTUM = 0.95
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)


def optimizers_for(network: nn.Module, recipe: Recipe) -> list[torch.optim.Optimizer]:
    """Between them they cover every parameter once. Biases and scales never decay."""
    weights = [each for each in network.parameters() if each.ndim > 1]
    others = [each for each in network.parameters() if each.ndim <= 1]
    rate, momentum, decay = recipe.learning_rate, recipe.momentum, recipe.weight_decay
    hidden = []
    if recipe.optimizer == "muon":
        hidden, weights = weights[1:-1], [weights[0], weights[-1]]
    groups = [{"params": weights, "weight_decay": decay}, {"params": others, "weight_decay": 0.0}]
    if recipe.optimizer == "nesterov":
        return [torch.optim.SGD(groups, rate, momentum, nesterov=True, fused=True)]
    adam = torch.optim.AdamW(groups, rate, betas=(momentum, 0.99), fused=True)
    return [adam, _KernelMuon(hidden, recipe)] if hidden else [adam]


class _KernelMuon(torch.optim.Optimizer):
    """Muon (Jordan et al., 2024), with each kernel taken as a matrix of one row for each output.

    Torch's own takes no kernels and works in bfloat16, which is twenty times slower on a CPU without it.
    """

    def __init__(self, kernels: list[nn.Parameter], recipe: Recipe) -> None:
        super().__init__(kernels, {"lr": recipe.learning_rate, "weight_decay": recipe.weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for kernel in group["params"]:
            matrix, gradient = _as_matrix(kernel), _as_matrix(kernel.grad)
            velocity = self.state[kernel].setdefault("velocity", torch.zeros_like(matrix))
            velocity.lerp_(gradient, 1 - MUON_MOMENTUM)
            direction = orthogonalised(gradient.lerp(velocity, MUON_MOMENTUM))
            like_adam = 0.2 * max(matrix.shape) ** 0.5  # so that one learning rate suits both optimizers
            matrix.mul_(1 - group["lr"] * group["weight_decay"]).sub_(
                direction, alpha=group["lr"] * like_adam
            )


def orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    """The same singular vectors, with singular values near one."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    linear, cubic, quintic = NEWTON_SCHULZ
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(5):
        square = matrix @ matrix.T
        matrix = linear * matrix + (cubic * square + quintic * square @ square) @ matrix
    return matrix


def _as_matrix(kernel: torch.Tensor) -> torch.Tensor:
    """A view, so that the update reaches the kernel. Kernels are stored channels last."""
    return kernel.movedim(1, -1).view(len(kernel), -1)
