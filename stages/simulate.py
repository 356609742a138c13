"""Make a task's simulated data. Argument: the task."""

import sys

from cloudhabit import pipeline

if __name__ == "__main__":
    with pipeline.plain_errors():
        pipeline.simulate(*sys.argv[1:])
