"""Compare each study's models, log them to MLflow, and crown the released one if it passes the gate."""

from cloudhabit.ops.studies.params import read_pipeline
from cloudhabit.ops.studies.publishing import publish
from cloudhabit.terminal import plain_errors


def main() -> None:
    pipeline = read_pipeline()
    for key in pipeline.studies:
        publish(pipeline.study(key))


if __name__ == "__main__":
    with plain_errors():
        main()
