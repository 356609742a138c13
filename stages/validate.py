"""Check the extracted frames."""

import pandas as pd

from cloudhabit.ops import layout
from cloudhabit.ops.suites import validate_frames
from cloudhabit.terminal import plain_errors


def main() -> None:
    validate_frames(pd.read_parquet(layout.FRAMES), layout.FRAMES_CHECK)


if __name__ == "__main__":
    with plain_errors():
        main()
