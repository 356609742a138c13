"""Parameters, workspaces, data validation, MLflow tracking, the registry and the release gate."""

import os
from importlib.util import find_spec

TRACKING_VARIABLE = "CLOUDHABIT_TRACKING"


def has_mlflow() -> bool:
    return find_spec("mlflow") is not None


def is_tracking() -> bool:
    """Whether training is logged as it runs. If not, `register` logs it later, from its records."""
    return os.environ.get(TRACKING_VARIABLE) != "off" and has_mlflow()


def in_experiment() -> bool:
    """Whether `dvc exp run` is running this stage."""
    return "DVC_EXP_BASELINE_REV" in os.environ
