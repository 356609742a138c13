"""Train one network. The arguments name the study and the network."""

import sys

from cloudhabit.learning.datasets import load_dataset
from cloudhabit.learning.runs import fit, save_run
from cloudhabit.ops.studies.params import read_pipeline
from cloudhabit.terminal import plain_errors


def main() -> None:
    study, network = read_pipeline().study(sys.argv[1]), sys.argv[2]
    dataset = load_dataset(study.dataset)
    save_run(fit(dataset, study.recipe(network)), dataset, study.run(network))


if __name__ == "__main__":
    with plain_errors():
        main()
