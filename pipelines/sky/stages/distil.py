"""Train the genus network that the first argument names, with the teacher's help if there is one."""

import sys

import numpy as np

from cloudhabit.learning.datasets import load_dataset
from cloudhabit.learning.probing import Taught, learn_from
from cloudhabit.learning.runs import fit, save_run
from cloudhabit.ops.studies.params import read_pipeline
from cloudhabit.terminal import plain_errors


def main() -> None:
    pipeline, network = read_pipeline(), sys.argv[1]
    study, probe = pipeline.study("genus"), pipeline.chosen.probe
    dataset, recipe = load_dataset(study.dataset), study.recipe(network)
    if probe:
        trained = learn_from(
            Taught(**np.load(study.built("teacher") / "answers.npz")), dataset, recipe, probe
        )
    else:
        trained = fit(dataset, recipe)
    save_run(trained, dataset, study.run(network))


if __name__ == "__main__":
    with plain_errors():
        main()
