"""Finding the model that a user names."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cloudhabit.errors import require
from cloudhabit.models.runtime import BUNDLED_HABIT_MODEL, Model, load_model


@contextmanager
def bundle_folder(reference: str | os.PathLike | None) -> Iterator[Path]:
    """The folder named, a download of a registry address, or with no reference the bundled model."""
    if not str(reference).startswith("models:"):
        yield Path(reference or BUNDLED_HABIT_MODEL)
        return
    require("mlflow", "registry")
    from cloudhabit.ops.registry import open_registry

    registry = open_registry()
    with tempfile.TemporaryDirectory() as scratch:
        yield registry.download(registry.resolve(str(reference)), Path(scratch))


def open_model(reference: str | os.PathLike | None) -> Model:
    with bundle_folder(reference) as folder:
        return load_model(folder)
