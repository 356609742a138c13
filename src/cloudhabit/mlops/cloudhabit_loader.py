"""What MLflow imports to load a cloudhabit model. Every registered version holds a copy of this file."""

import sys
from pathlib import Path
from typing import Any

SOURCE = "source"


def _load_pyfunc(path: str) -> Any:
    """The installed cloudhabit answers if there is one, and else the copy that the model was saved with."""
    sys.path.append(str(Path(path, SOURCE)))
    from cloudhabit.mlops.pyfunc import FileClassifier

    return FileClassifier(Path(path))
