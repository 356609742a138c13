"""One row per ice particle, with time, size and habit, from an aircraft probe's sheets."""

import os
from importlib import import_module
from typing import Any

__version__ = "0.4.0"
__all__ = ["classify", "classify_sky", "evaluate", "extract"]

# These libraries call home unless told not to, and they look when they are imported.
for _name, _value in {
    "BENTOML_DO_NOT_TRACK": "true",
    "DVC_NO_ANALYTICS": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "ORT_DISABLE_TELEMETRY": "1",
}.items():
    os.environ.setdefault(_name, _value)
# Torch's threads would spin while they wait for one another. On a busy machine that takes most of the time.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


def __getattr__(name: str) -> Any:
    """Load the public calls on first use, which keeps `cloudhabit --help` quick."""
    if name in __all__:
        return getattr(import_module("cloudhabit.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
