"""What `cloudhabit upgrade` knows of a workspace of format 2."""

from typing import Any

from cloudhabit.mlops.params import PARAMS
from cloudhabit.mlops.workspaces.templates import TEMPLATES, load_yaml

LATER_STAGES = ("incumbents", "fine_tune")


def upgraded_params(params: Any) -> Any:
    params["format_version"] = 3
    if params["instrument"] == "cpi":
        defaults = load_yaml((TEMPLATES / PARAMS).read_text(encoding="utf-8"))
        params.insert(list(params).index("release") + 1, "fine_tune", defaults["fine_tune"])
        params["labels"].setdefault("subclasses", {})
        for profile in params["profiles"].values():
            profile.setdefault("network_student", None)
    return params


def upgraded_workflow(text: str) -> str:
    return text.replace('python-version: "3.11"', 'python-version: "3.14"')
