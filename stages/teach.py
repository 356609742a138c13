"""Train the teacher."""

from cloudhabit.learning.datasets import load_dataset
from cloudhabit.learning.runs import fit, save_run
from cloudhabit.ops import layout
from cloudhabit.ops.params import read_params
from cloudhabit.terminal import plain_errors


def main() -> None:
    dataset = load_dataset(layout.LABELLED)
    save_run(fit(dataset, read_params().teacher_recipe()), dataset, layout.TEACHER)


if __name__ == "__main__":
    with plain_errors():
        main()
