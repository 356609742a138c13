"""Export a model that is to be released. Arguments: the task, and `network` or `fast`."""

import sys

from cloudhabit import pipeline

if __name__ == "__main__":
    with pipeline.plain_errors():
        pipeline.bundle(*sys.argv[1:])
