"""What MLflow imports to load a cloudhabit model. Every registered version holds a copy of this file."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

SOURCE = "source"


def _load_pyfunc(path: str) -> Any:
    """The installed cloudhabit answers if there is one, and else the copy that the model was saved with."""
    if not find_spec("cloudhabit"):
        sys.path.append(str(Path(path, SOURCE)))
    from cloudhabit.mlops.pyfunc import FileClassifier

    return FileClassifier(Path(path))
