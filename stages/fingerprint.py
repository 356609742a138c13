"""Hash each stage's code, and catch a bad parameter before any work is done."""

from cloudhabit.ops.fingerprints import write_fingerprints
from cloudhabit.ops.params import read_params
from cloudhabit.terminal import plain_errors


def main() -> None:
    read_params()
    write_fingerprints()


if __name__ == "__main__":
    with plain_errors():
        main()
