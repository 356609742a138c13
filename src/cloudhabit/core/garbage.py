"""Python's garbage collector, in a process that is ours alone."""

import atexit
import gc


def collect_seldom() -> None:
    """Imported libraries and rows are many small objects, which it would walk again and again."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
