"""Changing a workspace's classes in its `params.yaml`, whose comments and layout stay."""

from collections.abc import Collection, Mapping
from pathlib import Path

from cloudhabit.core.files import write_text
from cloudhabit.mlops.workspaces.templates import dump_yaml, load_yaml


def change_classes(params_file: Path, added: Mapping[str, str], dropped: Collection[str] = ()) -> None:
    """`added` gives each class its parent, or "". Those that the file has already stay as they are."""
    params = load_yaml(params_file.read_text(encoding="utf-8"))
    classes, subclasses = params["labels"]["classes"], params["labels"].setdefault("subclasses", {})
    new = {name: parent for name, parent in added.items() if name not in (*classes, *subclasses)}
    for name, parent in new.items():
        subclasses.update({name: parent}) if parent else classes.append(name)
    for name in dropped:
        classes.remove(name) if name in classes else subclasses.pop(name, None)
    if new or dropped:
        write_text(params_file, dump_yaml(params))
