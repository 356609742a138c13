"""Everything that decides how one network is built and trained."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from cloudhabit.models.card import Card


class Settings(BaseModel):
    """A section of `params.yaml`. A key that it does not know is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class InstrumentSettings(Settings):
    """An instrument's own keys in `params.yaml`."""

    IN_PROFILE: ClassVar[tuple[str, ...]] = ()  # these stand in each profile, and the others at the top


class Recipe(Settings):
    # These make the network and its input, whatever the training.
    SHAPE: ClassVar = (
        "network",
        "pretrained",
        "every_stage",
        "width",
        "pooled_head",
        "head_width",
        "preprocessing",
        "image_size",
        "small_size",
        "int8",
    )

    network: str
    seed: int = 0
    pretrained: str | None = None  # a timm model on the Hugging Face Hub, which then sets the network
    start_from: str | None = None  # a bundled model or a bundle's folder, whose weights are trained further
    fixed_norms: bool = False  # keeps the batch norms' statistics that it starts from
    every_stage: bool = False  # gives a pretrained network a head on all its stages, not just the last
    width: float = Field(default=1.0, gt=0, le=4)  # scales every layer's channels
    pooled_head: bool = False  # one linear layer in place of AlexNet's and VGG's three large ones
    head_width: int = Field(default=0, ge=0)  # of two more dense layers in a pooled head, before `width`
    frozen: bool = False  # for a teacher: fits only a kernel ridge on a pretrained network's features
    ensemble: list[dict[str, Any]] = []  # more networks for a frozen teacher, each as changes to this recipe
    preprocessing: str  # one of the task's
    image_size: int = Field(default=224, ge=32, le=1024)
    small_size: int | None = Field(default=None, ge=32, le=1024)  # the input size for pictures that fit in it
    epochs: int = Field(default=20, ge=1)
    samples_per_epoch: int | None = Field(default=None, ge=2)  # None: as many as the training split holds
    batch_size: int = Field(default=64, ge=2)
    optimizer: Literal["nesterov", "adamw", "muon"] = "nesterov"
    learning_rate: float = Field(default=0.01, gt=0)
    momentum: float = Field(default=0.9, gt=0, lt=1)
    weight_decay: float = Field(default=0.0, ge=0)
    schedule: Literal["halve_on_plateau", "cosine"] = "halve_on_plateau"
    weighted_sampling: bool = True  # draws every class equally often
    # How much likelier a real picture is drawn than a simulated one.
    real_weight: float = Field(default=1.0, gt=0)
    campaign_shares: dict[str, float] = {}  # of the pictures drawn, in place of shares by class
    augment: str = "flips"  # none, flips, or one of the task's
    label_smoothing: float = Field(default=0.0, ge=0, lt=1)
    # Each picture is shown twice, augmented differently, and this weighs the gap between the two answers.
    consistency: float = Field(default=0.0, ge=0)
    dice_weight: float = Field(default=0.0, ge=0)  # for masks: makes rare classes count
    int8: bool = True  # whether its bundle gets an 8-bit form
    max_validation: int | None = Field(default=None, ge=1)  # scores this many pictures at most

    @classmethod
    def of(cls, card: Card) -> Recipe:
        return cls(**{key: value for key, value in card.network.items() if key != "parameters"})

    @property
    def members(self) -> list[Recipe]:
        return [self, *map(self.changed, self.ensemble)]

    def changed(self, changes: Mapping[str, Any]) -> Recipe:
        return Recipe.model_validate(self.model_dump() | dict(changes))


class Distillation(Settings):
    teacher_share: float = Field(default=0.5, ge=0, le=1)  # of a labelled picture's target
    unlabelled_share: float = Field(default=0.1, ge=0, le=0.6)  # of the pictures drawn
    # Turned, cropped, bent and blurred copies of real pictures, added to the unlabelled ones.
    views: int = Field(default=0, ge=0)
    foreign_share: float = Field(default=0.03, ge=0, le=0.3)
    # Principal components of a frozen teacher's features, which the student learns too.
    hints: int = Field(default=0, ge=0)
    hint_weight: float = Field(default=1.0, ge=0)


class FineTuning(Settings):
    recipe: dict[str, Any]  # how it is trained; the network is the incumbent's
    samples_per_label: int = Field(default=15, ge=1)
    min_samples: int = Field(default=2000, ge=2)
    max_samples: int = Field(default=12_000, ge=2)
    # Of the pictures drawn. The rest are the campaigns' own, with labels or without.
    simulated_share: float = Field(default=0.3, ge=0, le=0.8)
    foreign_share: float = Field(default=0.03, ge=0, le=0.1)
    max_replayed: int = Field(default=3000, ge=1)  # of the unlabelled, the simulated and the foreign, each
