"""The files that a workspace gets from the release: its pipeline, stages, expectations and workflow."""

import io
import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from cloudhabit.ml.paths import VERSION
from cloudhabit.ml.tasks import Instrument

PACKAGE = Path(__file__).parents[2]
# The wheel's build copies them from the top of the repository, where an editable install finds them.
TEMPLATES = PACKAGE / "templates" if (PACKAGE / "templates").is_dir() else PACKAGE.parents[1]
PIPELINE, WORKFLOW = Path("dvc.yaml"), Path(".github/workflows/retrain.yml")
GX_FILES = ("gx/great_expectations.yml", "gx/.gitignore")
GX_FOLDERS = ("gx/expectations", "gx/validation_definitions", "gx/checkpoints")
IGNORED = (
    "/build/",
    "/results/",
    "/dvc_plots/",
    "/mlflow.db*",
    "/mlruns/",
    "__pycache__/",
)
VERSION_STAGE = f"""\
desc: Note the installed release, so that a new one reruns the stages
cmd: python stages/version.py
always_changed: true
outs:
  - {VERSION.as_posix()}: {{cache: false}}
"""


def template_files(instrument: Instrument) -> dict[Path, str]:
    """All but `params.yaml` and the data."""
    pipeline = dump_yaml(workspace_pipeline(instrument))
    copied = [
        TEMPLATES / path for path in (str(WORKFLOW), *GX_FILES, *re.findall(r"stages/\w+\.py", pipeline))
    ]
    copied += [file for folder in GX_FOLDERS for file in (TEMPLATES / folder).glob("*.json")]
    files = {file.relative_to(TEMPLATES): file.read_text(encoding="utf-8") for file in copied}
    return files | {PIPELINE: pipeline}


def workspace_pipeline(instrument: Instrument) -> Any:
    """The repository's `dvc.yaml`, in which the installed release takes the place of the source."""
    text = (TEMPLATES / instrument.template / PIPELINE).read_text(encoding="utf-8")
    pipeline = load_yaml(text.replace("../../", ""))
    for stage in pipeline["stages"].values():
        deps = stage.get("do", stage)["deps"]
        deps[:] = [VERSION.as_posix(), *(path for path in deps if not path.startswith("src/"))]
    pipeline["stages"].insert(0, "version", load_yaml(VERSION_STAGE))
    return pipeline


def load_yaml(text: str) -> Any:
    """With its comments and layout, which `dump_yaml` keeps."""
    return _yaml().load(text)


def dump_yaml(document: Any) -> str:
    _yaml().dump(document, buffer := io.StringIO())
    return buffer.getvalue()


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.add_representer(
        type(None), lambda own, _: own.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    return yaml
