"""Score the methods that use geometry alone."""

from cloudhabit.files import write_json
from cloudhabit.learning.datasets import load_dataset
from cloudhabit.ops import layout
from cloudhabit.particles.baselines import score_baselines
from cloudhabit.terminal import plain_errors


def main() -> None:
    write_json(layout.BASELINES, score_baselines(load_dataset(layout.LABELLED)))


if __name__ == "__main__":
    with plain_errors():
        main()
