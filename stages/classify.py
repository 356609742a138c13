"""Write the particle table with the champion."""

from cloudhabit.ops import layout
from cloudhabit.ops.campaigns import tabulate_campaigns, workspace_flight
from cloudhabit.ops.params import read_params
from cloudhabit.ops.references import open_model
from cloudhabit.particles.rows import Method
from cloudhabit.terminal import plain_errors


def main() -> None:
    params = read_params()
    method = Method(open_model(layout.CHAMPION), params.extract.pixel_size_um)
    tabulate_campaigns("classify", method, layout.PARTICLES, workspace_flight(params.flight))


if __name__ == "__main__":
    with plain_errors():
        main()
