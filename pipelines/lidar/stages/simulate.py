"""Simulate granules, unless the workspace has real ones."""

from pathlib import Path

from cloudhabit.lidar.hdf import LEVEL_1B
from cloudhabit.lidar.training.sets import catalogue
from cloudhabit.lidar.training.simulation import write_generated
from cloudhabit.ops.studies.params import DATA, read_pipeline
from cloudhabit.terminal import plain_errors

SIMULATED = Path("build/simulated")


def main() -> None:
    simulation = read_pipeline().chosen.simulation
    SIMULATED.mkdir(parents=True, exist_ok=True)
    if simulation and not catalogue(DATA, LEVEL_1B):
        write_generated(SIMULATED, simulation.granules, simulation.records)


if __name__ == "__main__":
    with plain_errors():
        main()
