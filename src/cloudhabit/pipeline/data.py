"""The stages that make a task's data set."""

from cloudhabit import __version__
from cloudhabit.core.files import write_text
from cloudhabit.ml.data.datasets import save_dataset
from cloudhabit.ml.data.splits import read_ledger, write_ledger
from cloudhabit.ml.paths import LEDGER, VERSION, workspace_root
from cloudhabit.mlops.params import read_all_params, read_params


def version() -> None:
    """Check `params.yaml`, and note the installed release, on which a workspace's stages depend."""
    read_all_params()
    write_text(VERSION, f"{__version__}\n")


def simulate(task: str) -> None:
    """Make the simulated part of the data of `task`."""
    params = read_params(task)
    if params.task.simulate:
        params.task.simulate(params.own)


def dataset(task: str) -> None:
    """Gather and split the pictures of `task`, and keep them if they pass their checkpoint."""
    from cloudhabit.mlops.validation.checkpoints import Checkpoints
    from cloudhabit.mlops.validation.checks import validate_labels, validate_masks

    params, checkpoints = read_params(task), Checkpoints(workspace_root())
    paths = params.task.paths
    parts = params.task.build_dataset(params.own, params.recipes[params.release.network])
    if parts.labelled.masks:
        validate_masks(checkpoints, parts.labelled, paths.check_page)
    else:
        validate_labels(checkpoints, parts.labelled, parts.min_per_class, paths.check_page)
    if parts.placed is not None:
        write_ledger(LEDGER, read_ledger(LEDGER), parts.placed)
    if parts.unlabelled is not None:
        save_dataset(parts.unlabelled, paths.unlabelled)
    save_dataset(parts.labelled, paths.dataset)
