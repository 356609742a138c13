"""Train a network on the teacher's answers. Arguments: the task, and the network."""

import sys

from cloudhabit import pipeline

if __name__ == "__main__":
    with pipeline.plain_errors():
        pipeline.distil(*sys.argv[1:])
