"""Python's garbage collector, in a process that is ours alone."""

import atexit
import gc
import sys


def collect_seldom() -> None:
    """Imported libraries and rows are many small objects, which it would walk again and again."""
    gc.set_threshold(100_000)
    atexit.register(_skip_last_collection)


def _skip_last_collection() -> None:
    if "triton" not in sys.modules:  # torch may load it, and it would list all that it was left with
        gc.freeze()
