"""Make particles of each habit among the classes, and pictures that are no particles."""

from cloudhabit.learning.datasets import save_dataset
from cloudhabit.ops import layout
from cloudhabit.ops.params import read_params
from cloudhabit.particles.habits import HABITS
from cloudhabit.particles.simulation.sets import FOREIGN, simulate_set
from cloudhabit.terminal import plain_errors


def main() -> None:
    params = read_params()
    wanted = params.chosen.simulate
    habits = [name for name in params.labels.classes if name in HABITS and wanted.per_class]
    save_dataset(simulate_set(habits, wanted.per_class, wanted.held_out, wanted.seed), layout.SIMULATED)
    save_dataset(simulate_set([FOREIGN], wanted.foreign, 0, wanted.seed), layout.FOREIGN)


if __name__ == "__main__":
    with plain_errors():
        main()
