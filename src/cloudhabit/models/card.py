"""`card.json`: what a model is, how to feed it, and what it learnt from."""

import hashlib
import json
from collections import Counter
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cloudhabit.core.files import write_text
from cloudhabit.errors import InputError

FORMAT_VERSION = 1
CARD_FILE = "card.json"

Origin = Literal["real", "simulated", "mixed"]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True)


class Preprocessing(_Section):
    method: str
    size: int = Field(ge=8, le=1024)
    small_size: int | None = Field(default=None, ge=8, le=1024)  # for pictures that fit in it


class Calibration(_Section):
    temperature: float = Field(default=1.0, gt=0)
    decline_above: float = Field(default=0.5, gt=0, le=1)  # the probability of "none of these"


class DataSummary(_Section):
    hash: str
    origin: Origin
    labelled_by: dict[str, int] = {}  # training pictures, by who labelled them

    def after(self, earlier: DataSummary) -> DataSummary:
        """What a model has learnt from, if it learnt from `earlier` first."""
        origin = self.origin if self.origin == earlier.origin else "mixed"
        counts = Counter(earlier.labelled_by) + Counter(self.labelled_by)
        return DataSummary(hash=self.hash, origin=origin, labelled_by=dict(sorted(counts.items())))


class Int8(_Section):
    """The model's 8-bit form, and how it compares with the 32-bit one on the validation split."""

    sha256: str
    same_answers: float
    accuracy_change: float


class Card(_Section):
    format_version: int = FORMAT_VERSION
    name: str
    task: str
    classes: list[str] = Field(min_length=2)
    parents: dict[str, str] = {}  # the class that each subclass was split from
    can_decline: bool = False  # one more output, after the classes, means "none of these"
    network: dict[str, Any]
    preprocessing: Preprocessing
    calibration: Calibration = Calibration()
    data: DataSummary
    input_ranges: dict[str, tuple[float, float]] = {}  # see appearance.py
    scores: dict[str, Any] = {}
    onnx_sha256: str = ""
    int8: Int8 | None = None

    @property
    def served_sha256(self) -> str:
        return self.int8.sha256 if self.int8 else self.onnx_sha256

    @property
    def label(self) -> str:
        """Names these very weights, wherever they were loaded from."""
        caveat = " (trained on simulation alone)" if self.data.origin == "simulated" else ""
        return f"{self.name}:{self.served_sha256[:8]}{caveat}"


def write_card(card: Card, folder: Path) -> None:
    write_text(folder / CARD_FILE, card.model_dump_json(indent=2) + "\n")


def card_hash(folder: Path) -> str:
    """Tells a bundle from every other, since its card holds the hashes of its weights."""
    return hashlib.sha256((folder / CARD_FILE).read_bytes()).hexdigest()


def read_card(folder: Path) -> Card:
    path = folder / CARD_FILE
    if not path.is_file():
        raise InputError(
            f"{folder} is not a model bundle, for it has no {CARD_FILE}. "
            "Name a bundled model such as habit-vgg16, a bundle's folder, "
            "or a registry address such as models:/habit-vgg16@champion."
        )
    try:
        fields = json.loads(path.read_bytes())
        if fields["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path} was written by a later release; upgrade cloudhabit")
        return Card.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
    except ValueError, KeyError, TypeError:
        raise InputError(f"{path} is damaged; copy or export the model again") from None
