"""Bringing a workspace of an earlier release up to date. Its data, labels and splits are not touched."""

import tempfile
import zipfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from cloudhabit.core.files import replacing, write_text
from cloudhabit.core.terminal import counted
from cloudhabit.errors import InputError
from cloudhabit.ml.paths import workspace_root
from cloudhabit.mlops.flavor import save_model
from cloudhabit.mlops.instruments import INSTRUMENTS
from cloudhabit.mlops.params import FORMAT_VERSION, PARAMS, read_all_params, read_document
from cloudhabit.mlops.registry import CARD_HASH, Registry, Version
from cloudhabit.mlops.store import DATABASE, SQLITE, open_store, reporting_faults, store_uri
from cloudhabit.mlops.workspaces import format1, format2, templates
from cloudhabit.mlops.workspaces.templates import IGNORED, PIPELINE, WORKFLOW, dump_yaml, load_yaml
from cloudhabit.models.runtime import BUNDLE_FILES

GITIGNORE = Path(".gitignore")
MLMODEL = "MLmodel"


def upgrade() -> Iterator[str]:
    """Upgrade the workspace that is the working folder, and say what changed. It is safe to repeat."""
    if (version := read_document(PARAMS)["format_version"]) < FORMAT_VERSION:
        yield from _upgrade_files(version)
    read_all_params()
    for uri in dict.fromkeys([f"{SQLITE}{workspace_root() / DATABASE}", store_uri(create=True)]):
        if not uri.startswith(SQLITE) or Path(uri.removeprefix(SQLITE)).is_file():
            yield from _upgrade_registry(Registry(open_store(uri=uri)))


def _upgrade_files(version: int) -> Iterator[str]:
    """`params.yaml` comes last, so that an upgrade that is cut short starts again."""
    params = _checked_params(version)
    files = templates.template_files(INSTRUMENTS[params["instrument"]])
    pipeline, earlier = load_yaml(files[PIPELINE]), load_yaml(PIPELINE.read_text(encoding="utf-8"))
    if version == 1:
        stages, scripts = format1.NAMES[params["instrument"]], format1.SCRIPTS[params["instrument"]]
    else:  # its scripts and its checks still serve, with whatever the user made of them
        stages, scripts = [name for name in pipeline["stages"] if name not in format2.LATER_STAGES], []
        files = {
            path: text
            for path, text in files.items()
            if path.stem in format2.LATER_STAGES or not path.exists()
        }
        if WORKFLOW.exists():
            files[WORKFLOW] = format2.upgraded_workflow(WORKFLOW.read_text(encoding="utf-8"))
    own_stages = _carry_over(earlier, pipeline, stages)
    files |= {PIPELINE: dump_yaml(pipeline), GITIGNORE: _gitignore(), PARAMS: dump_yaml(params)}
    for path in files.keys() - {PIPELINE, GITIGNORE, PARAMS, WORKFLOW, *scripts}:
        if path.exists() and path.read_text(encoding="utf-8") != files[path]:
            raise InputError(
                f"Nothing was changed. This release needs the name {path}; rename your own file."
            )
    dropped = [path for path in scripts if path.exists() and path not in files]
    backup = _back_up([path for path in [*files, *dropped] if path.exists()])
    for path in dropped:
        path.unlink()
    for path, text in files.items():
        write_text(path, text)
    yield f"Rewrote {PARAMS} with your settings, and renewed {PIPELINE} and the files that it needs."
    yield f"The earlier files are in {backup}. If you had edited any but {PARAMS}, carry your edits over."
    if own_stages:
        yield f"Kept your own stages ({', '.join(own_stages)}). Check their imports and their paths."


def _carry_over(earlier: Any, pipeline: Any, ours: list[str]) -> list[str]:
    """Add what the user added to the `earlier` dvc.yaml to `pipeline`. Returns the names of their stages."""
    own = {name: stage for name, stage in earlier["stages"].items() if name not in ours}
    own = {name: stage for name, stage in own.items() if stage != pipeline["stages"].get(name)}
    for name, stage in own.items():
        pipeline["stages"][f"my_{name}" if name in pipeline["stages"] else name] = stage
    pipeline.update({key: section for key, section in earlier.items() if key != "stages"})
    return list(own)


def _gitignore() -> str:
    own = GITIGNORE.read_text(encoding="utf-8").splitlines() if GITIGNORE.exists() else []
    return "".join(f"{line}\n" for line in [*own, *(each for each in IGNORED if each not in own)])


def _checked_params(version: int) -> dict:
    params = load_yaml(PARAMS.read_text(encoding="utf-8"))
    try:
        for each in (format1, format2)[version - 1 :]:
            params = each.upgraded_params(params)
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{PARAMS} is not as format {version} has it ({error!r}); restore it from git"
        ) from None
    with tempfile.TemporaryDirectory() as scratch:
        write_text(draft := Path(scratch, PARAMS), dump_yaml(params))
        try:
            read_all_params(draft)
        except InputError as fault:
            raise InputError(f"Nothing was changed. {str(fault).replace(str(draft), str(PARAMS))}") from None
    return params


def _back_up(paths: list[Path]) -> Path:
    names = (Path(f"before-upgrade{f'-{number}' * (number > 1)}.zip") for number in count(1))
    backup = next(name for name in names if not name.exists())
    with replacing(backup) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in paths:
            archive.write(path)
    return backup


def _upgrade_registry(registry: Registry) -> Iterator[str]:
    with reporting_faults():
        ours = [version for version in registry.versions() if CARD_HASH in version.tags]
        bare = [
            each
            for each in ours
            if MLMODEL not in {file.path for file in registry.artifacts(each).list_artifacts()}
        ]
    done = 0
    for version in bare:
        try:
            _make_mlflow_model(registry, version)
            done += 1
        except InputError as fault:
            yield f"Left {version.name} version {version.number} as it was: {fault}"
    if done:
        yield f"MLflow can now load {counted(done, 'registered version')}, under the same aliases."


def _make_mlflow_model(registry: Registry, version: Version) -> None:
    """MLflow's files go beside the bundle's, and `MLmodel`, which marks the work as done, last."""
    with tempfile.TemporaryDirectory() as scratch, reporting_faults():
        model, repository = Path(scratch, "model"), registry.artifacts(version)
        save_model(str(model), registry.download(version, Path(scratch, "bundle")))
        description = (model / MLMODEL).replace(Path(scratch, MLMODEL))
        for name in BUNDLE_FILES:
            (model / name).unlink(missing_ok=True)
        repository.log_artifacts(str(model))
        repository.log_artifact(str(description))
