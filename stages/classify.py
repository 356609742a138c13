"""Write the particle table with the champion."""

from cloudhabit.models.runtime import load_model
from cloudhabit.ops import layout
from cloudhabit.ops.campaigns import tabulate_campaigns, workspace_flight
from cloudhabit.ops.params import read_params
from cloudhabit.particles.rows import Method
from cloudhabit.terminal import plain_errors


def main() -> None:
    params = read_params()
    method = Method(load_model(layout.CHAMPION), params.extract.pixel_size_um)
    tabulate_campaigns(method, layout.PARTICLES, workspace_flight(params.flight))


if __name__ == "__main__":
    with plain_errors():
        main()
