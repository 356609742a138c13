"""Hold each new bundle against the floors and the present champion."""

from cloudhabit import pipeline

if __name__ == "__main__":
    with pipeline.plain_errors():
        pipeline.gate()
