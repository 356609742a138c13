"""`run.json`: the record that a training run leaves beside its weights."""

from pathlib import Path

from pydantic import BaseModel

from cloudhabit.files import write_text
from cloudhabit.learning.metrics import Scores
from cloudhabit.learning.recipe import Recipe
from cloudhabit.models.card import TrainingData

RECORD_FILE = "run.json"
VALIDATION_FILE = "validation_logits.npy"


class Record(BaseModel):
    recipe: Recipe
    classes: list[str]
    outputs: int
    parameters: int
    data: TrainingData
    git_commit: str | None
    device: str
    history: list[dict[str, float]]
    train_seconds: float
    predictions_per_second: float
    temperature: float
    scores: dict[str, Scores]  # on the validation and the test split

    def write(self, folder: Path) -> None:
        write_text(folder / RECORD_FILE, self.model_dump_json(indent=1) + "\n")

    @classmethod
    def read(cls, folder: Path) -> "Record":
        return cls.model_validate_json((folder / RECORD_FILE).read_bytes())
