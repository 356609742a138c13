"""Fetch the champions, which are the bundled models at first. Argument: the task."""

import sys

from cloudhabit import pipeline

if __name__ == "__main__":
    with pipeline.plain_errors():
        pipeline.incumbents(*sys.argv[1:])
