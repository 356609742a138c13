"""The one training loop."""

import copy
import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file

from cloudhabit.core.devices import use_cuda, wanted_device
from cloudhabit.errors import InputError
from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.metrics import log_loss
from cloudhabit.ml.networks.architectures import Classifier, build
from cloudhabit.ml.recipe import Recipe
from cloudhabit.ml.tasks import Task
from cloudhabit.ml.training.augmentation import AUGMENTATIONS, Batch
from cloudhabit.ml.training.losses import LossAndAccuracy, cell_loss, divided, picture_loss
from cloudhabit.ml.training.new_classes import fit_new_outputs
from cloudhabit.ml.training.optimizers import optimizers_for
from cloudhabit.ml.training.starting import start_from
from cloudhabit.models.preprocessing import Feed
from cloudhabit.models.runtime import WEIGHTS_FILE

log = logging.getLogger(__name__)

WARM_UP_SHARE = 0.05
MAX_GRADIENT_NORM = 5.0
NEW_CLASS_SAMPLES = 1200

OnEpoch = Callable[[dict[str, float]], None]  # is given each entry of the history as it is made


@dataclass(frozen=True)
class TrainingData:
    """What to learn: pictures, the wanted probabilities or the mask for each, and how often to draw each."""

    images: Sequence[np.ndarray]
    targets: np.ndarray
    weights: np.ndarray
    hints: int = 0  # the last so many targets are a teacher's features, not probabilities
    # For each class, its parent's place. A target of NaN says that the parent's share may be either's.
    parents: np.ndarray | None = None


@dataclass(frozen=True)
class TrainedNetwork:
    network: Classifier
    history: list[dict[str, float]]  # one entry an epoch

    @property
    def parameters(self) -> int:
        return sum(each.numel() for each in self.network.parameters())

    def logits(self, images: Sequence[np.ndarray]) -> np.ndarray:
        return predict(self.network, images)

    def save(self, folder: Path) -> None:
        weights = {name: each.cpu().contiguous() for name, each in self.network.state_dict().items()}
        save_file(weights, folder / WEIGHTS_FILE)


def best_device() -> torch.device:
    return torch.device("cuda" if use_cuda(wanted_device()) else "cpu")


def send(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    """From pinned memory, the copy to a GPU overlaps with its work."""
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


def training_data_from(dataset: Dataset, recipe: Recipe) -> TrainingData:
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
    wanted = np.array(dataset.masks) if dataset.masks else dataset.vote_shares
    return TrainingData(dataset.images, wanted, weights / weights.sum())


def following_parents(data: TrainingData, rough: np.ndarray, parents: np.ndarray) -> TrainingData:
    """The targets at the places `rough` do not tell a subclass from its parent."""
    targets, subclasses = data.targets.copy(), np.flatnonzero(parents != np.arange(len(parents)))
    for place in subclasses:
        targets[rough, parents[place]] += targets[rough, place]
        targets[rough, place] = np.nan
    return replace(data, targets=targets, parents=parents) if len(subclasses) else data


def train_on(
    learnt: Dataset, validation: Dataset, recipe: Recipe, task: Task, on_epoch: OnEpoch | None = None
) -> TrainedNetwork:
    """Learn from labels alone."""
    data = following_parents(training_data_from(learnt, recipe), ~learnt.is_real, learnt.parent_places())
    return train(data, validation, recipe, task, on_epoch)


def train(
    data: TrainingData, validation: Dataset, recipe: Recipe, task: Task, on_epoch: OnEpoch | None = None
) -> TrainedNetwork:
    """Train a new network. A cosine schedule keeps its last epoch, and the paper's its most accurate."""
    torch.manual_seed(recipe.seed)
    torch.backends.cudnn.deterministic = True
    device = best_device()
    outputs = data.targets.shape[1] if data.targets.ndim == 2 else len(validation.classes)
    network = build(recipe, task, outputs).split(validation.classes, validation.parents)
    new = start_from(task.folder_of(recipe.start_from), network, validation) if recipe.start_from else []
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimizers = optimizers_for(network, recipe)
    groups = [group for optimizer in optimizers for group in optimizer.param_groups]
    validation = validation.sample(recipe.max_validation)
    cache = _Cache(data, network.feed, device)
    if new and not data.hints:
        draw = _draw_batches(data.weights, recipe.changed({"samples_per_epoch": NEW_CLASS_SAMPLES}), 0)
        fit_new_outputs(network, new, cache.inputs, cache.targets, draw, data.parents)
    loss_of = _Loss(network, {**AUGMENTATIONS, **task.augmentations}[recipe.augment], data, recipe)
    history: list[dict[str, float]] = []
    rate, best_accuracy, best_state = recipe.learning_rate, -1.0, network.state_dict()
    for epoch in range(recipe.epochs):
        drawn = _draw_batches(data.weights, recipe, epoch)
        sums = torch.zeros(2, device=device)
        for step, batch in enumerate(drawn):
            progress = (epoch + (step + 0.5) / len(drawn)) / recipe.epochs
            for group in groups:
                group["lr"] = rate * (_cosine(progress) if recipe.schedule == "cosine" else 1)
            sums += _step(loss_of, optimizers, *cache.take(batch))
        loss, accuracy = (sums / len(drawn)).tolist()
        if not math.isfinite(loss):
            raise InputError(f"{recipe.network} diverged in epoch {epoch + 1}; lower its learning_rate")
        logits = predict(network, validation.images)[:, : len(validation.classes)]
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
        if on_epoch:
            on_epoch(entry)
        log.info("%s %s", recipe.network, "  ".join(f"{name} {value:.3g}" for name, value in entry.items()))
        if recipe.schedule == "cosine" or entry["validation_accuracy"] > best_accuracy:
            best_accuracy, best_state = entry["validation_accuracy"], copy.deepcopy(network.state_dict())
        else:
            rate /= 2
    network.load_state_dict(best_state)
    return TrainedNetwork(network.eval(), history)


@torch.no_grad()
def predict(network: Classifier, images: Sequence[np.ndarray]) -> np.ndarray:
    """Uncalibrated logits."""
    network.eval()
    device = next(network.parameters()).device
    places, logits, count = [], [], 64 if network.inputs == 1 else 8
    with mixed_precision(device):
        for part, inputs in network.feed.batches(images, count):
            places.append(part)
            logits.append(network(send(torch.from_numpy(inputs), device)).float().cpu())
    joined = torch.cat(logits).numpy()[np.concatenate(places).argsort()]
    return joined.astype(float) if joined.ndim == 2 else joined


class _Cache:
    """Training data as tensors. A small picture is learnt at both sizes, since it may come enlarged."""

    def __init__(self, data: TrainingData, feed: Feed, device: torch.device) -> None:
        self.device = device
        self.targets = torch.from_numpy(data.targets)
        if self.targets.is_floating_point():
            self.targets = self.targets.float()
        self.inputs = torch.from_numpy(feed.inputs(data.images))
        self.small = torch.from_numpy(feed.is_small(data.images))
        if size := feed.small_size:
            self.small_inputs = torch.from_numpy(feed.inputs(data.images, size))

    def take(self, places: torch.Tensor) -> tuple[Batch, Batch | None]:
        small = places[self.small[places]]
        return self._of(self.inputs, places), self._of(self.small_inputs, small) if len(small) else None

    def _of(self, inputs: torch.Tensor, places: torch.Tensor) -> Batch:
        return send(inputs[places], self.device), send(self.targets[places], self.device)


@dataclass(frozen=True)
class _Loss:
    network: Classifier
    augment: Callable[[torch.Tensor, torch.Tensor], Batch]
    data: TrainingData
    recipe: Recipe

    def __call__(self, batch: Batch, training: bool) -> LossAndAccuracy:
        images, wanted = batch
        if self.recipe.consistency:
            images, wanted = (each.repeat_interleave(2, dim=0) for each in batch)
        images, wanted = self.augment(images, wanted)
        with mixed_precision(images.device):
            outputs = self.network.train(training and not self.recipe.fixed_norms)(images)
        if outputs.ndim == 4:
            return cell_loss(outputs, wanted, self.recipe)
        if self.data.parents is not None:
            wanted = divided(wanted, outputs, self.data.parents)
        return picture_loss(outputs, wanted, self.data.hints, self.recipe)


def _step(
    loss_of: _Loss, optimizers: list[torch.optim.Optimizer], batch: Batch, small: Batch | None
) -> torch.Tensor:
    """Learn from one batch, and return its loss and accuracy."""
    loss_of.network.zero_grad()
    if small:  # these are no fair sample, so they use the batch norms' running statistics
        (loss_of(small, training=False)[0] * len(small[0]) / len(batch[0])).backward()
    loss, accuracy = loss_of(batch, training=True)
    loss.backward()
    torch.nn.utils.clip_grad_norm_(loss_of.network.parameters(), MAX_GRADIENT_NORM, foreach=True)
    for optimizer in optimizers:
        optimizer.step()
    return torch.stack([loss.detach(), accuracy])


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
