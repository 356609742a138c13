"""Making a user's own workspace."""

import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from cloudhabit.core.files import copy_files, files_under, write_text
from cloudhabit.core.terminal import progress
from cloudhabit.errors import InputError
from cloudhabit.ml.paths import DATA
from cloudhabit.ml.tasks import Instrument
from cloudhabit.mlops.params import PARAMS
from cloudhabit.mlops.workspaces.templates import IGNORED, TEMPLATES, template_files


def create_workspace(folder: Path, instrument: Instrument, data: Mapping[Path, Path]) -> None:
    """`data` maps folders of the workspace to the user's originals, which are copied and never touched.

    A failure leaves the folder as it was.
    """
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; name a new folder")
    for given in data.values():
        if folder.resolve().is_relative_to(given.resolve()):
            raise InputError(
                f"{folder} lies inside {given}, which is to be copied into it; name another folder"
            )
    if not shutil.which("git"):
        raise InputError("A workspace needs git; install it")
    existed = folder.exists()
    try:
        _fill(folder, instrument, data)
        _start_versioning(folder)
    except BaseException:
        for made in list(folder.iterdir()) if existed else [folder]:
            shutil.rmtree(made, ignore_errors=True) if made.is_dir() else made.unlink(missing_ok=True)
        raise


def _fill(folder: Path, instrument: Instrument, data: Mapping[Path, Path]) -> None:
    params = (TEMPLATES / instrument.template / PARAMS).read_text(encoding="utf-8")
    if data and instrument.profile_with_data:
        params = params.replace("\nprofile: quick", f"\nprofile: {instrument.profile_with_data}")
    # DVC keeps no empty folder, and the stages depend on each.
    notes = {path / "README.md": f"{note}\n" for path, note in instrument.data_notes.items()}
    own = {PARAMS: params, Path(".gitignore"): "".join(f"{line}\n" for line in IGNORED)}
    for path, text in (template_files(instrument) | notes | own).items():
        write_text(folder / path, text)
    for target, given in data.items():
        _copy(given, folder / target)
    if not data and instrument.write_demo:
        instrument.write_demo(folder / DATA)


def _copy(source: Path, target: Path) -> None:
    root, files = (source, list(files_under(source))) if source.is_dir() else (source.parent, [source])
    copy_files(progress(files, "Copying"), root, target)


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
