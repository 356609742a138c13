"""Score a task's methods that use no network. Argument: the task."""

import sys

from cloudhabit import pipeline

if __name__ == "__main__":
    with pipeline.plain_errors():
        pipeline.baselines(*sys.argv[1:])
