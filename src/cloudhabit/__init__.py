"""One row per ice particle, with time, size and habit, from an aircraft probe's sheets."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cloudhabit.api.browsing import embed, montage, outlines, pictures, similar
    from cloudhabit.api.evaluation import evaluate
    from cloudhabit.api.particles import classify, extract
    from cloudhabit.api.sky import classify_sky
    from cloudhabit.api.summaries import legs, read_table, summarise

__version__ = "0.5.0"
__all__ = [
    "classify",
    "classify_sky",
    "embed",
    "evaluate",
    "extract",
    "legs",
    "montage",
    "outlines",
    "pictures",
    "read_table",
    "similar",
    "summarise",
]
_MODULES = {
    "browsing": ("embed", "montage", "outlines", "pictures", "similar"),
    "evaluation": ("evaluate",),
    "particles": ("classify", "extract"),
    "sky": ("classify_sky",),
    "summaries": ("legs", "read_table", "summarise"),
}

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
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"cloudhabit.api.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])
