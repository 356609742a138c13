"""The stages of `dvc repro`: all that the scripts in `stages/` import. docs/pipeline.md describes each.

Workspaces keep copies of those scripts, so these names and their arguments are public.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cloudhabit.core.terminal import plain_errors

if TYPE_CHECKING:
    from cloudhabit.pipeline.campaigns import classify, extract, report, validate
    from cloudhabit.pipeline.data import dataset, simulate, version
    from cloudhabit.pipeline.release import gate, incumbents, register
    from cloudhabit.pipeline.scoring import baselines, compare, evaluate
    from cloudhabit.pipeline.training import bundle, distil, fine_tune, teach, train

_MODULES = {
    "campaigns": ("classify", "extract", "report", "validate"),
    "data": ("dataset", "simulate", "version"),
    "release": ("gate", "incumbents", "register"),
    "scoring": ("baselines", "compare", "evaluate"),
    "training": ("bundle", "distil", "fine_tune", "teach", "train"),
}
__all__ = [
    "baselines",
    "bundle",
    "classify",
    "compare",
    "dataset",
    "distil",
    "evaluate",
    "extract",
    "fine_tune",
    "gate",
    "incumbents",
    "plain_errors",
    "register",
    "report",
    "simulate",
    "teach",
    "train",
    "validate",
    "version",
]


def __getattr__(name: str) -> Any:
    """A stage loads only its own libraries."""
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
