"""Cut out, time and measure every frame of the campaigns."""

from cloudhabit.ops import layout
from cloudhabit.ops.campaigns import tabulate_campaigns
from cloudhabit.ops.params import read_params
from cloudhabit.particles.rows import Method
from cloudhabit.terminal import plain_errors


def main() -> None:
    tabulate_campaigns("extract", Method(pixel_size_um=read_params().extract.pixel_size_um), layout.FRAMES)


if __name__ == "__main__":
    with plain_errors():
        main()
