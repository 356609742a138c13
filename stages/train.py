"""Train a network on the labels. Arguments: the task, and the network."""

import sys

from cloudhabit import pipeline

if __name__ == "__main__":
    with pipeline.plain_errors():
        pipeline.train(*sys.argv[1:])
