"""Rank a task's models, and draw their curves and mistakes. Argument: the task."""

import sys

from cloudhabit import pipeline

if __name__ == "__main__":
    with pipeline.plain_errors():
        pipeline.compare(*sys.argv[1:])
