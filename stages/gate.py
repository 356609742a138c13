"""Hold each new bundle against the floors and the present champion."""

from cloudhabit.files import write_json
from cloudhabit.learning.datasets import load_dataset
from cloudhabit.ops import layout
from cloudhabit.ops.params import read_params
from cloudhabit.ops.registry import open_registry
from cloudhabit.ops.release import hear
from cloudhabit.terminal import plain_errors


def main() -> None:
    floors, dataset, registry = (
        read_params().chosen.gate,
        load_dataset(layout.LABELLED),
        open_registry(create=True),
    )
    write_json(
        layout.VERDICTS,
        {role: hear(registry, layout.BUNDLES / role, dataset, floors) for role in layout.ROLES},
    )


if __name__ == "__main__":
    with plain_errors():
        main()
