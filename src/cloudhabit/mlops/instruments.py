"""The instruments that the pipeline serves. To add one, write its `Instrument` record and list it here."""

from pathlib import Path

from cloudhabit.errors import InputError
from cloudhabit.lidar.instrument import LIDAR
from cloudhabit.ml.tasks import Task
from cloudhabit.models.card import read_card
from cloudhabit.particles.instrument import PARTICLE_PROBE
from cloudhabit.sky.instrument import SKY_CAMERA

INSTRUMENTS = {each.name: each for each in (PARTICLE_PROBE, SKY_CAMERA, LIDAR)}
TASKS = {task.name: task for each in INSTRUMENTS.values() for task in each.tasks}


def task_of(bundle: Path) -> Task:
    if (name := read_card(bundle).task) not in TASKS:
        raise InputError(f"The model's task, '{name}', is unknown to this release; upgrade cloudhabit")
    return TASKS[name]
