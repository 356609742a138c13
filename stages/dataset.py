"""Join the labels to their frames, split them, and check the result."""

from cloudhabit.learning.datasets import load_dataset, save_dataset
from cloudhabit.learning.splits import read_ledger, write_ledger
from cloudhabit.ops import layout
from cloudhabit.ops.assembly import split_labelled
from cloudhabit.ops.params import read_params
from cloudhabit.ops.suites import validate_labels
from cloudhabit.particles.labelled_set import labelled_set, read_index, unlabelled_set
from cloudhabit.particles.labels import read_labels
from cloudhabit.terminal import plain_errors


def main() -> None:
    params = read_params()
    settings = params.labels
    labels = read_labels(layout.LABELS, settings.classes)
    index = read_index(layout.FRAMES, labels, params.chosen.max_unlabelled, settings.stretch_s)
    ledger = read_ledger(layout.LEDGER)
    labelled = split_labelled(
        labelled_set(labels, index, settings.classes, settings.stretch_s), settings, ledger
    )
    dataset = labelled + load_dataset(layout.SIMULATED)
    validate_labels(dataset, settings.min_per_class, layout.LABELS_CHECK)
    write_ledger(layout.LEDGER, ledger, labelled.rows)
    save_dataset(dataset, layout.LABELLED)
    save_dataset(unlabelled_set(index, labelled, params.chosen.max_unlabelled), layout.UNLABELLED)


if __name__ == "__main__":
    with plain_errors():
        main()
