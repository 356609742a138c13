"""The networks. To add one, write its builder and give it a line in `NETWORKS`, or in its task's record."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import torch
from torch import nn
from torchvision import models

from cloudhabit.errors import InputError, nearest
from cloudhabit.ml.recipe import Recipe
from cloudhabit.ml.tasks import Task
from cloudhabit.models.preprocessing import Feed

IMAGENET_MEAN, IMAGENET_SPREAD = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)
MAX_HEAD_SPREAD = 0.03
KERNEL_SPREAD = 0.05
VECTOR_CHANNELS = 16  # as many as a CPU's widest register holds


def _convolution(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


class _Step(nn.Module):
    """Halve the resolution, then refine with one residual convolution."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.shrink, self.refine = _convolution(inputs, outputs, stride=2), _convolution(outputs, outputs)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        maps = self.shrink(maps).relu()
        return (maps + self.refine(maps)).relu()


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = _convolution(channels, channels), _convolution(channels, channels)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return (maps + self.second(self.first(maps).relu())).relu()


def fast_net(num_classes: int) -> nn.Module:
    """A student. Dense convolutions over multiples of 16 channels are what CPUs run best."""
    return _student([_Step(*pair) for pair in pairwise((16, 32, 64, 96, 160))], 160, num_classes)


def fast_deep_net(num_classes: int) -> nn.Module:
    """One of twice the cost. Its wide last layer costs little, and has room for a teacher's features."""
    steps = [_Step(16, 32), _Step(32, 64), _Residual(64), _Step(64, 128), _Residual(128), _Step(128, 192)]
    return _student([*steps, _convolution(192, 512, kernel=1), nn.ReLU()], 512, num_classes)


def _student(body: list[nn.Module], width: int, outputs: int) -> nn.Module:
    stem = _convolution(1, 16, stride=2, kernel=5), nn.ReLU()
    return nn.Sequential(*stem, *body, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(width, outputs))


class _EveryStage(nn.Module):
    """A head on the mean and the spread of each stage's maps. The early ones hold fine texture."""

    def __init__(self, stages: nn.Module, channels: int, outputs: int) -> None:
        super().__init__()
        self.stages = stages
        self.head = nn.Sequential(
            nn.BatchNorm1d(2 * channels),
            nn.Dropout(0.1),
            nn.Linear(2 * channels, 512),
            nn.SiLU(),
            nn.Dropout(0.2),
            nn.Linear(512, outputs),
        )

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        statistics = []
        for maps in self.stages(pictures):
            mean = maps.mean((2, 3), keepdim=True)
            statistics += [mean.flatten(1), (maps - mean).abs().mean((2, 3))]
        return self.head(torch.cat(statistics, dim=1).float())


NETWORKS: dict[str, Callable[..., nn.Module]] = {
    "alexnet": models.alexnet,
    "vgg16": models.vgg16_bn,
    "vgg19": models.vgg19_bn,
    "resnet18": models.resnet18,
    "resnet34": models.resnet34,
    "resnet152": models.resnet152,
    "densenet169": models.densenet169,
    "densenet201": models.densenet201,
    "efficientnet_b0": models.efficientnet_b0,
    "mobilenet_v2": models.mobilenet_v2,
    "fast": fast_net,
    "fast_deep": fast_deep_net,
}


class Subclasses(nn.Module):
    """Makes a parent's output that of its whole family, which its subclasses' outputs only divide.

    So a subclass that has a few labels cannot draw pictures away from other classes.
    """

    def __init__(self, classes: Sequence[str], parents: Mapping[str, str]) -> None:
        super().__init__()
        roots = torch.tensor([classes.index(parents.get(name, name)) for name in classes])
        places = torch.arange(len(classes))
        self.roots = nn.Buffer(roots, persistent=False)
        self.is_subclass = nn.Buffer((roots != places).float(), persistent=False)
        self.kin = nn.Buffer((roots[:, None] == roots).float(), persistent=False)

    def forward(self, outputs: torch.Tensor) -> torch.Tensor:
        outputs, count = outputs.float(), len(self.roots)
        odds = (outputs[:, :count] * self.is_subclass).clamp(-30, 30)
        rarity = (odds.exp()[:, None] * self.kin).sum(2).log() - odds
        return torch.cat([outputs[:, self.roots] - rarity, outputs[:, count:]], dim=1)


class Classifier(nn.Module):
    """A network that takes a picture's bytes as they are.

    Backgrounds differ from camera to camera, so a grey picture is scaled by its own mean and spread.
    """

    def __init__(self, body: nn.Module, feed: Feed) -> None:
        super().__init__()
        self.body, self.feed, self.inputs = body, feed, feed.preprocessor.channels
        self.channels = next(layer.in_channels for layer in body.modules() if isinstance(layer, nn.Conv2d))
        scale = (IMAGENET_MEAN, IMAGENET_SPREAD) if self.inputs == 3 else ([100.0], [40.0])
        self.scale = nn.Buffer(torch.tensor(scale)[..., None, None], persistent=False)
        self.subclasses: nn.Module = nn.Identity()

    def split(self, classes: Sequence[str], parents: Mapping[str, str]) -> Classifier:
        if parents:
            self.subclasses = Subclasses(classes, parents)
        return self

    def scaled(self, images: torch.Tensor) -> torch.Tensor:
        levels = images.float()
        if self.inputs > 1:
            return (levels - self.scale[0]) / self.scale[1]
        mean, spread = mean_and_spread(levels)
        scaled = (levels - mean) / spread
        return scaled if self.channels == 1 else torch.cat([scaled] * self.channels, dim=1)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.subclasses(self.body(self.scaled(images)))


def mean_and_spread(levels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Of each picture. The spread has a floor, so that a blank picture's noise stays faint."""
    mean = levels.mean((2, 3), keepdim=True)
    centred = levels - mean
    return mean, ((centred * centred).mean((2, 3), keepdim=True) + 16).sqrt()


def feed_for(recipe: Recipe, task: Task) -> Feed:
    return Feed(task.preprocessors[recipe.preprocessing], recipe.image_size, recipe.small_size)


def build(recipe: Recipe, task: Task, outputs: int, download: bool = True) -> Classifier:
    """A network ready to train. Without `download`, pretrained weights are left for the caller to load."""
    feed = feed_for(recipe, task)
    inputs = feed.preprocessor.channels
    if recipe.pretrained:
        return Classifier(_pretrained(recipe, outputs, download), feed)
    if recipe.network in task.networks:
        return Classifier(task.networks[recipe.network](inputs, outputs, recipe.width), feed)
    if recipe.network not in NETWORKS:
        known = [*NETWORKS, *task.networks]
        raise InputError(f"There is no network '{recipe.network}'. {nearest(recipe.network, known)}")
    with torch.device("meta"):  # lays out the full-size network without allocating it
        body = NETWORKS[recipe.network](num_classes=outputs)
        if recipe.pooled_head and isinstance(body, models.AlexNet | models.VGG):
            channels = [layer.out_channels for layer in body.features if isinstance(layer, nn.Conv2d)][-1]
            body.avgpool, body.classifier = (
                nn.AdaptiveAvgPool2d(1),
                _head(channels, recipe.head_width, outputs),
            )
    _materialise(body, inputs, recipe.width)
    if isinstance(body, models.EfficientNet):
        _quicken(body)
    return Classifier(body, feed)


def _quicken(body: models.EfficientNet) -> None:
    """Scaled to their few inputs, its kernels would start so large that a step hardly moved them."""
    for block in body.modules():
        if isinstance(block, nn.Conv2d):
            nn.init.normal_(block.weight, std=KERNEL_SPREAD)
        elif isinstance(block, nn.BatchNorm2d):  # a start of 1 would outweigh a short run's true variances
            block.running_var.fill_(KERNEL_SPREAD**2)  # type: ignore[union-attr]
        elif isinstance(block, models.efficientnet.MBConv) and block.use_res_connect:
            nn.init.zeros_(block.block[-1][1].weight)


def _head(inputs: int, width: int, outputs: int) -> nn.Module:
    if not width:
        return nn.Linear(inputs, outputs)
    return nn.Sequential(
        nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, outputs)
    )


def _pretrained(recipe: Recipe, outputs: int, download: bool) -> nn.Module:
    import timm  # slow to import, and needed only here

    logging.getLogger("timm").setLevel(logging.ERROR)  # it warns of the old head's weights
    if recipe.width != 1:
        raise InputError(f"The pretrained {recipe.pretrained} cannot be narrowed; set its width to 1")
    try:
        name = str(recipe.pretrained).removeprefix("timm/")
        if recipe.every_stage:
            stages = timm.create_model(name, download, features_only=True)
            return _EveryStage(stages, sum(stages.feature_info.channels()), outputs)
        size = {"img_size": recipe.image_size} if name.startswith("vit") else {}
        body = timm.create_model(name, download, num_classes=outputs, **size)
    except (RuntimeError, OSError) as error:
        raise InputError(f"Cannot load the pretrained weights {recipe.pretrained}: {error}") from None
    # EfficientNet's new head starts with weights so large that its first errors wreck the features.
    for head in body.get_classifier().parameters():
        head.data *= MAX_HEAD_SPREAD / max(float(head.data.std()), MAX_HEAD_SPREAD)
    return body


class _NarrowShortcut(nn.Conv2d):
    """A 1 x 1 convolution that drops the pixels that its stride skips, and then takes no stride.

    With a stride and few channels, oneDNN's gradient overruns its memory: uxlfoundation/oneDNN#6035.
    """

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return nn.functional.conv2d(maps[..., :: self.stride[0], :: self.stride[1]], self.weight, self.bias)


def _materialise(body: nn.Module, channels_in: int, width: float) -> None:
    """Swap each layer for a freshly initialised one with `width` times the channels."""

    def scaled(channels: int) -> int:
        return math.ceil(channels * width)

    layers = [(name, layer) for name, layer in body.named_modules() if list(layer.parameters(recurse=False))]
    first, last = layers[0][1], layers[-1][1]
    for name, old in layers:
        new: nn.Module
        if isinstance(old, nn.Conv2d):
            inputs = channels_in if old is first else scaled(old.in_channels)
            window = (old.kernel_size, old.stride, old.padding, old.dilation)
            groups = inputs if old.groups > 1 else 1
            is_narrow_shortcut = max(old.kernel_size) == 1 < max(old.stride) and inputs < VECTOR_CHANNELS
            kind = _NarrowShortcut if is_narrow_shortcut else nn.Conv2d
            new = kind(inputs, scaled(old.out_channels), *window, groups, old.bias is not None)  # type: ignore[arg-type]
            nn.init.kaiming_normal_(new.weight)
        elif isinstance(old, nn.Linear):
            new = nn.Linear(
                scaled(old.in_features), old.out_features if old is last else scaled(old.out_features)
            )
        elif isinstance(old, nn.BatchNorm2d):
            new = nn.BatchNorm2d(scaled(old.num_features))
            # Residual branches start silent: deep networks then learn faster, and ResNet-152 needs it.
            if name.endswith(("bn3", "second.1")):
                nn.init.zeros_(new.weight)
        else:
            raise TypeError(f"no rule to initialise {name}, a {type(old).__name__}")
        body.set_submodule(name, new)
