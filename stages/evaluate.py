"""Give each task the test scores that its field uses."""

from cloudhabit import pipeline

if __name__ == "__main__":
    with pipeline.plain_errors():
        pipeline.evaluate()
