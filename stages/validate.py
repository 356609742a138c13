"""Check the extracted frames."""

from cloudhabit.ops import layout
from cloudhabit.ops.suites import validate_frames
from cloudhabit.tables.parquet import read_groups
from cloudhabit.terminal import plain_errors

CHUNK_ROWS = 2**17


def main() -> None:
    chunks = (table.to_pandas() for table in read_groups(layout.FRAMES, rows=CHUNK_ROWS))
    validate_frames(chunks, layout.FRAMES_CHECK)


if __name__ == "__main__":
    with plain_errors():
        main()
