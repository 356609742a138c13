"""Train the fast model on the teacher's answers, and export it."""

from cloudhabit.learning.bundling import write_bundle
from cloudhabit.learning.datasets import load_dataset
from cloudhabit.learning.distillation import distil
from cloudhabit.learning.runs import save_run
from cloudhabit.ops import layout
from cloudhabit.ops.params import read_params
from cloudhabit.particles.habits import TASK
from cloudhabit.terminal import plain_errors


def main() -> None:
    params = read_params()
    dataset, unlabelled, foreign = map(load_dataset, (layout.LABELLED, layout.UNLABELLED, layout.FOREIGN))
    student = distil(
        layout.TEACHER, dataset, unlabelled, foreign, params.student_recipe(), params.chosen.distil
    )
    save_run(student, dataset, layout.STUDENT)
    write_bundle(layout.STUDENT, dataset, params.model_name("fast"), TASK, layout.BUNDLES / "fast")


if __name__ == "__main__":
    with plain_errors():
        main()
