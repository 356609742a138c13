"""Train a task's teacher, and keep its answers. Argument: the task."""

import sys

from cloudhabit import pipeline

if __name__ == "__main__":
    with pipeline.plain_errors():
        pipeline.teach(*sys.argv[1:])
