"""Write the particle table with the champion."""

from cloudhabit import pipeline

if __name__ == "__main__":
    with pipeline.plain_errors():
        pipeline.classify()
