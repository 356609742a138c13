"""Fine-tune an incumbent on the labels. Arguments: the task, and `network` or `fast`."""

import sys

from cloudhabit import pipeline

if __name__ == "__main__":
    with pipeline.plain_errors():
        pipeline.fine_tune(*sys.argv[1:])
