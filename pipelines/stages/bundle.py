"""Export the network that the study in the first argument releases."""

import sys

from cloudhabit.learning.bundling import write_bundle
from cloudhabit.learning.datasets import load_dataset
from cloudhabit.ops.studies.params import read_pipeline
from cloudhabit.terminal import plain_errors


def main() -> None:
    study = read_pipeline().study(sys.argv[1])
    plan = study.plan
    write_bundle(study.run(plan.release), load_dataset(study.dataset), plan.name, plan.task, study.bundle)


if __name__ == "__main__":
    with plain_errors():
        main()
