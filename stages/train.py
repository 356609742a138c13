"""Train the network that the first argument names."""

import sys

from cloudhabit.learning.datasets import load_dataset
from cloudhabit.learning.runs import fit, save_run
from cloudhabit.ops import layout
from cloudhabit.ops.params import read_params
from cloudhabit.terminal import plain_errors


def main() -> None:
    network, dataset = sys.argv[1], load_dataset(layout.LABELLED)
    save_run(fit(dataset, read_params().network_recipe(network)), dataset, layout.NETWORKS / network)


if __name__ == "__main__":
    with plain_errors():
        main()
