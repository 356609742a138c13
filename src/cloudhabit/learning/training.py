"""The one training loop."""

import copy
import logging
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from cloudhabit.devices import use_cuda, wanted_device
from cloudhabit.errors import InputError
from cloudhabit.learning.architectures import Classifier, build
from cloudhabit.learning.augmentation import augment
from cloudhabit.learning.datasets import Dataset
from cloudhabit.learning.losses import Outcome, cell_loss, picture_loss
from cloudhabit.learning.metrics import log_loss
from cloudhabit.learning.optimizers import optimizers_for
from cloudhabit.learning.recipe import Recipe
from cloudhabit.models.preprocessing import batches, is_small, preprocess

log = logging.getLogger(__name__)

WARM_UP_SHARE = 0.05
MAX_GRADIENT_NORM = 5.0

Batch = tuple[torch.Tensor, torch.Tensor]  # pictures, and their wanted probabilities or masks


@dataclass(frozen=True)
class Lesson:
    """What to learn: pictures, the wanted probabilities or the mask for each, and how often to draw each."""

    images: Sequence[np.ndarray]
    targets: np.ndarray
    weights: np.ndarray
    hints: int = 0  # the last so many targets are a teacher's features, not probabilities


@dataclass(frozen=True)
class Trained:
    network: Classifier
    recipe: Recipe
    history: list[dict[str, float]]  # one entry an epoch
    seconds: float


def best_device() -> torch.device:
    return torch.device("cuda" if use_cuda(wanted_device()) else "cpu")


def send(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    """From pinned memory, the copy to a GPU overlaps with its work."""
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


def lesson_from(dataset: Dataset, recipe: Recipe) -> Lesson:
    targets = dataset.targets
    weights = np.where(dataset.is_real, recipe.real_weight, 1.0)
    if shares := recipe.campaign_shares:
        campaigns = dataset.rows["campaign"]
        usual = np.mean(list(shares.values()))
        weights = (campaigns.map(shares).fillna(usual) / campaigns.map(campaigns.value_counts())).to_numpy(
            float
        )
    elif recipe.weighted_sampling and not dataset.masks:
        weights /= np.bincount(targets, weights)[targets]
    wanted = np.array(dataset.masks) if dataset.masks else np.eye(len(dataset.classes))[targets]
    return Lesson(dataset.images, wanted, weights / weights.sum())


def inputs_for(images: Sequence[np.ndarray], recipe: Recipe) -> torch.Tensor:
    return torch.from_numpy(preprocess(images, recipe.preprocessing, recipe.image_size))


def train(lesson: Lesson, validation: Dataset, recipe: Recipe) -> Trained:
    """Train a new network. A cosine schedule keeps its last epoch, and the paper's its most accurate."""
    started = time.perf_counter()
    torch.manual_seed(recipe.seed)
    torch.backends.cudnn.deterministic = True
    device = best_device()
    outputs = lesson.targets.shape[1] if lesson.targets.ndim == 2 else len(validation.classes)
    network = build(recipe, outputs).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimizers = optimizers_for(network, recipe)
    groups = [group for optimizer in optimizers for group in optimizer.param_groups]
    validation = validation.sample(recipe.max_validation)
    cache = _Cache(lesson, recipe, device)
    history: list[dict[str, float]] = []
    rate, best_accuracy, best_state = recipe.learning_rate, -1.0, network.state_dict()
    for epoch in range(recipe.epochs):
        drawn = _draw_batches(lesson.weights, recipe, epoch)
        sums = torch.zeros(2, device=device)
        for step, batch in enumerate(drawn):
            progress = (epoch + (step + 0.5) / len(drawn)) / recipe.epochs
            for group in groups:
                group["lr"] = rate * (_cosine(progress) if recipe.schedule == "cosine" else 1)
            sums += _step(network, optimizers, *cache.take(batch), lesson.hints, recipe)
        loss, accuracy = (sums / len(drawn)).tolist()
        if not math.isfinite(loss):
            raise InputError(f"{recipe.network} diverged in epoch {epoch + 1}; lower its learning_rate")
        logits = predict(network, validation.images, recipe)[:, : len(validation.classes)]
        targets, logits = validation.cases(logits)
        entry = {
            "epoch": epoch + 1,
            "learning_rate": groups[0]["lr"],
            "train_loss": loss,
            "train_accuracy": accuracy,
            "validation_loss": log_loss(targets, logits),
            "validation_accuracy": float(np.mean(logits.argmax(axis=1) == targets)),
        }
        history.append(entry)
        log.info("%s %s", recipe.network, "  ".join(f"{name} {value:.3g}" for name, value in entry.items()))
        if recipe.schedule == "cosine" or entry["validation_accuracy"] > best_accuracy:
            best_accuracy, best_state = entry["validation_accuracy"], copy.deepcopy(network.state_dict())
        else:
            rate /= 2
    network.load_state_dict(best_state)
    return Trained(network.eval(), recipe, history, time.perf_counter() - started)


@torch.no_grad()
def predict(network: Classifier, images: Sequence[np.ndarray], recipe: Recipe) -> np.ndarray:
    """Uncalibrated logits."""
    network.eval()
    device = next(network.parameters()).device
    places, logits, count = [], [], 64 if network.inputs == 1 else 8
    with mixed_precision(device):
        for part, inputs in batches(
            images, recipe.preprocessing, recipe.image_size, recipe.small_size, count
        ):
            places.append(part)
            logits.append(network(send(torch.from_numpy(inputs), device)).float().cpu())
    joined = torch.cat(logits).numpy()[np.concatenate(places).argsort()]
    return joined.astype(float) if joined.ndim == 2 else joined


class _Cache:
    """A lesson as tensors. A small picture is learnt at both sizes, since it may come enlarged."""

    def __init__(self, lesson: Lesson, recipe: Recipe, device: torch.device) -> None:
        self.device = device
        self.targets = torch.from_numpy(lesson.targets)
        if self.targets.is_floating_point():
            self.targets = self.targets.float()
        self.inputs = inputs_for(lesson.images, recipe)
        self.small = torch.from_numpy(is_small(lesson.images, recipe.small_size))
        if size := recipe.small_size:
            self.small_inputs = torch.from_numpy(preprocess(lesson.images, recipe.preprocessing, size))

    def take(self, places: torch.Tensor) -> tuple[Batch, Batch | None]:
        small = places[self.small[places]]
        return self._of(self.inputs, places), self._of(self.small_inputs, small) if len(small) else None

    def _of(self, inputs: torch.Tensor, places: torch.Tensor) -> Batch:
        return send(inputs[places], self.device), send(self.targets[places], self.device)


def _step(
    network: Classifier,
    optimizers: list[torch.optim.Optimizer],
    batch: Batch,
    small: Batch | None,
    hints: int,
    recipe: Recipe,
) -> torch.Tensor:
    """Learn from one batch, and return its loss and accuracy."""
    network.zero_grad()
    if small:  # these are no fair sample, so they use the batch norms' running statistics
        (_loss(network.eval(), small, hints, recipe)[0] * len(small[0]) / len(batch[0])).backward()
    loss, accuracy = _loss(network.train(), batch, hints, recipe)
    loss.backward()
    torch.nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT_NORM, foreach=True)
    for optimizer in optimizers:
        optimizer.step()
    return torch.stack([loss.detach(), accuracy])


def _loss(network: Classifier, batch: Batch, hints: int, recipe: Recipe) -> Outcome:
    images, wanted = augment(*batch, recipe.augment)
    with mixed_precision(images.device):
        outputs = network(images)
    return (
        cell_loss(outputs, wanted, recipe)
        if outputs.ndim == 4
        else picture_loss(outputs, wanted, hints, recipe)
    )


def _draw_batches(weights: np.ndarray, recipe: Recipe, epoch: int) -> torch.Tensor:
    """Systematic sampling: each picture comes as near to its expected count as whole numbers allow."""
    rng = np.random.default_rng([recipe.seed, epoch])
    count = math.ceil((recipe.samples_per_epoch or len(weights)) / recipe.batch_size) * recipe.batch_size
    order = rng.permutation(len(weights))
    edges = np.cumsum(weights[order])
    drawn = order[np.searchsorted(edges / edges[-1], (np.arange(count) + rng.random()) / count)]
    return torch.from_numpy(rng.permutation(drawn)).view(-1, recipe.batch_size)


def _cosine(progress: float) -> float:
    return min(progress / WARM_UP_SHARE, (1 + math.cos(math.pi * progress)) / 2)


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it. Emulated, it is far slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)
