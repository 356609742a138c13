"""`run.json`: the record that a training run leaves beside its weights."""

from pathlib import Path

from pydantic import BaseModel

from cloudhabit.core.files import write_text
from cloudhabit.ml.metrics import Scores
from cloudhabit.ml.recipe import Recipe
from cloudhabit.models.card import Card, DataSummary

RECORD_FILE = "run.json"
VALIDATION_FILE = "validation_logits.npy"


class TrainingRecord(BaseModel):
    recipe: Recipe
    classes: list[str]
    parents: dict[str, str] = {}
    outputs: int
    parameters: int
    data: DataSummary
    git_commit: str | None
    device: str
    history: list[dict[str, float]]
    started: float  # in seconds since 1970
    train_seconds: float
    total_seconds: float  # with the scoring
    predictions_per_second: float
    temperature: float
    scores: dict[str, Scores]  # on the validation and the test split
    start: Card | None = None  # of the model that was fine-tuned

    def write(self, folder: Path) -> None:
        write_text(folder / RECORD_FILE, self.model_dump_json(indent=1) + "\n")

    @staticmethod
    def exists(folder: Path) -> bool:
        """A profile with no teacher leaves that folder empty."""
        return (folder / RECORD_FILE).is_file()

    @classmethod
    def read(cls, folder: Path) -> TrainingRecord:
        return cls.model_validate_json((folder / RECORD_FILE).read_bytes())
