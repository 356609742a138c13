"""Bringing a workspace of an earlier release up to date. Its data, labels and splits are not touched."""

import tempfile
import zipfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from cloudhabit.core.files import replacing, write_text
from cloudhabit.core.terminal import counted
from cloudhabit.errors import InputError
from cloudhabit.ml.paths import workspace_root
from cloudhabit.mlops.flavor import save_model
from cloudhabit.mlops.instruments import INSTRUMENTS
from cloudhabit.mlops.params import FORMAT_VERSION, PARAMS, read_all_params, read_document
from cloudhabit.mlops.registry import CARD_HASH, Registry, Version
from cloudhabit.mlops.store import DATABASE, SQLITE, open_store, reporting_faults, store_uri
from cloudhabit.mlops.workspaces import format1, templates
from cloudhabit.mlops.workspaces.templates import IGNORED, PIPELINE, WORKFLOW, dump_yaml, load_yaml
from cloudhabit.models.runtime import BUNDLE_FILES

GITIGNORE = Path(".gitignore")
MLMODEL = "MLmodel"


def upgrade() -> Iterator[str]:
    """Upgrade the workspace that is the working folder, and say what changed. It is safe to repeat."""
    if read_document(PARAMS)["format_version"] < FORMAT_VERSION:
        yield from _upgrade_files()
    read_all_params()
    for uri in dict.fromkeys([f"{SQLITE}{workspace_root() / DATABASE}", store_uri(create=True)]):
        if not uri.startswith(SQLITE) or Path(uri.removeprefix(SQLITE)).is_file():
            yield from _upgrade_registry(Registry(open_store(uri=uri)))


def _upgrade_files() -> Iterator[str]:
    """`params.yaml` comes last, so that an upgrade that is cut short starts again."""
    params = _checked_params()
    files = templates.template_files(INSTRUMENTS[params["instrument"]])
    pipeline, earlier = load_yaml(files[PIPELINE]), load_yaml(PIPELINE.read_text(encoding="utf-8"))
    own_stages = format1.carry_over(earlier, pipeline, params["instrument"])
    files |= {PIPELINE: dump_yaml(pipeline), GITIGNORE: _gitignore(), PARAMS: dump_yaml(params)}
    scripts = format1.SCRIPTS[params["instrument"]]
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
    yield f"Rewrote {PARAMS} with your settings, and renewed {PIPELINE}, stages/, gx/ and the workflow."
    yield f"The earlier files are in {backup}. If you had edited any but {PARAMS}, carry your edits over."
    if own_stages:
        yield f"Kept your own stages ({', '.join(own_stages)}). Check their imports and their paths."


def _gitignore() -> str:
    own = GITIGNORE.read_text(encoding="utf-8").splitlines() if GITIGNORE.exists() else []
    return "".join(f"{line}\n" for line in [*own, *(each for each in IGNORED if each not in own)])


def _checked_params() -> dict:
    try:
        params = format1.upgraded_params(load_yaml(PARAMS.read_text(encoding="utf-8")))
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{PARAMS} is not as format 1 has it ({error!r}); restore it from git") from None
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
