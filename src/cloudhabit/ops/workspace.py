"""Making a user's own workspace."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from cloudhabit.errors import InputError
from cloudhabit.files import files_under
from cloudhabit.ops import layout
from cloudhabit.particles.simulation.sheets import write_demo
from cloudhabit.terminal import progress

TEMPLATE = Path(__file__).parent / "template"
PIPELINES = Path(__file__).parent / "pipelines"
IGNORED = "/build/\n/results/\n/dvc_plots/\n/mlflow.db*\n/mlruns/\n__pycache__/\n"
# DVC keeps no empty folder, and the stages depend on all three.
NOTES = {
    layout.CAMPAIGNS: "Put sheets here, in one folder for each campaign.\n",
    layout.LABELS: "Put labels here, as class folders of particles or as CSV files.\n",
    layout.AIRCRAFT: "Put the aircraft's ICARTT, NASA Ames or CSV files here.\n",
}


def create_workspace(folder: Path, campaigns: Path | None, labels: Path | None) -> None:
    """For the CPI."""
    _create(folder, (campaigns, labels), partial(_fill, folder, campaigns, labels))


def create_study_workspace(folder: Path, instrument: str, data: Path | None) -> None:
    """For sky photos or lidar. With `data` it starts on the standard profile, and else on simulation."""
    _create(folder, (data,), partial(_fill_study, folder, instrument, data))


def _create(folder: Path, sources: tuple[Path | None, ...], fill: Callable[[], None]) -> None:
    """Data is copied, so DVC never touches the user's originals. A failure leaves the folder as it was."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; name a new folder")
    for given in filter(None, sources):
        if folder.resolve().is_relative_to(given.resolve()):
            raise InputError(
                f"{folder} lies inside {given}, which is to be copied into it; name another folder"
            )
    if not shutil.which("git"):
        raise InputError("A workspace needs git; install it")
    existed = folder.exists()
    try:
        fill()
        (folder / ".gitignore").write_text(IGNORED, encoding="utf-8")
        _start_versioning(folder)
    except BaseException:
        for made in list(folder.iterdir()) if existed else [folder]:
            shutil.rmtree(made, ignore_errors=True) if made.is_dir() else made.unlink(missing_ok=True)
        raise


def _fill(folder: Path, campaigns: Path | None, labels: Path | None) -> None:
    for path, note in NOTES.items():
        (folder / path).mkdir(parents=True)
        (folder / path / "README.md").write_text(note, encoding="utf-8")
    shutil.copytree(TEMPLATE, folder, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)
    if campaigns:
        one_campaign = campaigns.is_dir() and not any(each.is_dir() for each in campaigns.iterdir())
        _copy(campaigns, folder / layout.CAMPAIGNS / (campaigns.resolve().name if one_campaign else ""))
    if labels:
        _copy(labels, folder / layout.LABELS)
    if not campaigns and not labels:
        write_demo(folder / "data")


def _fill_study(folder: Path, instrument: str, data: Path | None) -> None:
    template = PIPELINES / instrument
    shutil.copytree(template / "stages", folder / "stages", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copyfile(template / "dvc.yaml", folder / "dvc.yaml")
    params = (template / "params.yaml").read_text(encoding="utf-8")
    chosen = params.replace("\nprofile: quick", "\nprofile: standard") if data else params
    (folder / "params.yaml").write_text(chosen, encoding="utf-8")
    _copy(template / "README.md", folder / "data")
    if data:
        _copy(data, folder / "data")


def _copy(source: Path, target: Path) -> None:
    root, files = (source, list(files_under(source))) if source.is_dir() else (source.parent, [source])
    for file in progress(files, "Copying"):
        copy = target / file.relative_to(root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def _start_versioning(folder: Path) -> None:
    """`dvc exp run` and `dvc metrics diff` need a first commit to start from."""
    dvc = [sys.executable, "-m", "dvc"]
    _run(["git", "init", "--initial-branch=main"], folder)
    _run([*dvc, "init"], folder)
    (folder / ".dvc/config").write_text(
        "[core]\n    analytics = false\n    check_update = false\n", encoding="utf-8"
    )
    _run([*dvc, "add", "data"], folder)
    _run(["git", "add", "--all"], folder)
    known = (
        subprocess.run(["git", "var", "GIT_COMMITTER_IDENT"], cwd=folder, capture_output=True).returncode == 0
    )
    identity = [] if known else ["-c", "user.name=cloudhabit", "-c", "user.email=cloudhabit@localhost"]
    _run(["git", *identity, "commit", "--message", "Start a cloudhabit workspace"], folder)


def _run(command: list[str], folder: Path) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise InputError(f"`{' '.join(command)}` failed: {done.stderr.strip()}")
