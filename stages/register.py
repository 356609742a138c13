"""Register each bundle, and make those that passed the gate the champions."""

from cloudhabit import pipeline

if __name__ == "__main__":
    with pipeline.plain_errors():
        pipeline.register()
