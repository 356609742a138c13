"""A bundle behind MLflow's `predict`. Stored models import `FileClassifier` from here, so it must stay."""

from pathlib import Path
from typing import Any

import pandas as pd

from cloudhabit.core.devices import wanted_device
from cloudhabit.core.run_report import to_dataframe
from cloudhabit.mlops.instruments import task_of
from cloudhabit.mlops.references import load_on


class FileClassifier:
    def __init__(self, bundle: Path) -> None:
        self.task = task_of(bundle)
        self.model = load_on(wanted_device(), bundle, task=self.task)

    def predict(self, model_input: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """The command line's rows for the bytes in the column `file`. Their `name` is only read as text."""
        names = model_input["name"] if "name" in model_input else [None] * len(model_input)
        files = [
            (name if isinstance(name, str) and name else f"file {number}", bytes(content))
            for number, (name, content) in enumerate(zip(names, model_input["file"], strict=True))
        ]
        return to_dataframe(self.task.run_on_files(self.model, files))
