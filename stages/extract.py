"""Cut out, time and measure every frame of the campaigns."""

from cloudhabit import pipeline

if __name__ == "__main__":
    with pipeline.plain_errors():
        pipeline.extract()
