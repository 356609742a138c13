"""Export the best epoch of the network that is to be released."""

from cloudhabit.learning.bundling import write_bundle
from cloudhabit.learning.datasets import load_dataset
from cloudhabit.ops import layout
from cloudhabit.ops.params import read_params
from cloudhabit.particles.habits import TASK
from cloudhabit.terminal import plain_errors


def main() -> None:
    params = read_params()
    run, dataset = layout.NETWORKS / params.release.network, load_dataset(layout.LABELLED)
    write_bundle(run, dataset, params.model_name("network"), TASK, layout.BUNDLES / "network")


if __name__ == "__main__":
    with plain_errors():
        main()
