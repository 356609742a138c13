"""The optimizers that a recipe can name."""

import torch
from torch import nn

from cloudhabit.learning.recipe import Recipe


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


class _KernelMuon(torch.optim.Muon):
    """Torch's Muon takes only matrices, so it is handed each kernel as one, a row for each output."""

    def __init__(self, kernels: list[nn.Parameter], recipe: Recipe) -> None:
        self.pairs = [(kernel, _as_matrix(kernel.detach())) for kernel in kernels]
        matrices = [matrix for _, matrix in self.pairs]
        super().__init__(matrices, recipe.learning_rate, recipe.weight_decay, adjust_lr_fn="match_rms_adamw")

    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for kernel, matrix in self.pairs:
            matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
        super().step()


def _as_matrix(kernel: torch.Tensor) -> torch.Tensor:
    """A view, so that the update reaches the kernel. Kernels are stored channels last."""
    return kernel.movedim(1, -1).view(len(kernel), -1)
