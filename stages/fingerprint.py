"""Hash each stage's code, and catch a bad parameter before any work is done."""

from cloudhabit.files import write_json
from cloudhabit.ops import layout
from cloudhabit.ops.fingerprints import fingerprint
from cloudhabit.ops.params import read_params
from cloudhabit.terminal import plain_errors


def main() -> None:
    read_params()
    for script in layout.STAGES.glob("*.py"):
        write_json(layout.CODE / f"{script.stem}.json", fingerprint(script))


if __name__ == "__main__":
    with plain_errors():
        main()
