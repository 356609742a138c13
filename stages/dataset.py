"""Gather a task's pictures, split them, and check the result. Argument: the task."""

import sys

from cloudhabit import pipeline

if __name__ == "__main__":
    with pipeline.plain_errors():
        pipeline.dataset(*sys.argv[1:])
