"""What `cloudhabit upgrade` knows of a workspace of format 1. The documents keep their comments."""

from pathlib import Path
from typing import Any

from ruamel.yaml.comments import CommentedMap

STAGES = {
    "cpi": "extract validate simulate dataset train bundle teach distil baselines "
    "compare gate register classify report",
    "sky": "genus_set teach distil cover_set train bundle sky_type evaluate publish",
    "lidar": "simulate dataset train baseline bundle evaluate publish",
}
NAMES = {instrument: ["fingerprint", *names.split()] for instrument, names in STAGES.items()}
SCRIPTS = {
    instrument: [Path("stages", f"{name}.py") for name in names] for instrument, names in NAMES.items()
}
# These were fixed in the code.
SKY_TYPE_RECIPE = {"image_size": 128}
TEACHER_DEFAULTS = {"hints": 128}


def upgraded_params(params: Any) -> Any:
    instrument = "cpi" if "studies" not in params else "lidar" if "scenes" in params["studies"] else "sky"
    params["format_version"] = 2
    params.insert(list(params).index("format_version"), "instrument", instrument)
    if instrument == "cpi":
        params["release"].insert(0, "name", params["release"].pop("prefix"))
        return params
    studies, profiles = params.pop("studies"), params.pop("profiles")
    tasks = {key: _task(key, study, profiles) for key, study in studies.items()}
    params.pop("test_days" if instrument == "lidar" else "target", None)  # each took the other's, unused
    params.update(tasks["scenes"] if instrument == "lidar" else {"tasks": tasks})
    return params


def _task(key: str, study: Any, profiles: Any) -> dict[str, Any]:
    return {
        "networks": study["networks"],
        "release": _inline(name=study["name"], network=study["release"]),
        "recipe": _inline(**SKY_TYPE_RECIPE) if key == "type" else study.get("recipe", {}),
        "profiles": {
            name: _profile(key, study, own) for name, own in profiles.items() if key in own["budgets"]
        },
    }


def _profile(key: str, study: Any, profile: Any) -> dict[str, Any]:
    budget = profile["budgets"][key]
    budgets = {name: {} for name in study["networks"]} | dict(budget.get("networks", {}))  # type: ignore[var-annotated]
    upgraded = {"smoke_test": profile["smoke_test"], "train": budget.get("train", {}), "budgets": budgets}
    if key == "scenes":
        upgraded |= {"simulation": profile.get("simulation"), "max_tiles": profile.get("max_tiles", 0)}
    if key == "genus":
        mix = dict(profile.get("probe") or {})
        teacher = (
            _inline(network="transformer", pretrained=mix.pop("pretrained"), frozen=True, image_size=224)
            if mix
            else None
        )
        upgraded |= {"teacher": teacher, "distil": _inline(**TEACHER_DEFAULTS | mix) if teacher else {}}
    return upgraded | {"gate": budget["gate"]}


def _inline(**values: Any) -> CommentedMap:
    mapping = CommentedMap(values)
    mapping.fa.set_flow_style()
    return mapping
