"""A workspace's frames as one table, with a suggestion for each: its campaigns, and its labelled pictures."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pyarrow as pa
from filelock import FileLock

from cloudhabit.core.cache import fingerprint
from cloudhabit.core.files import files_under
from cloudhabit.errors import InputError
from cloudhabit.ml.paths import BUILD
from cloudhabit.mlops.references import open_model
from cloudhabit.models.runtime import Model
from cloudhabit.particles.columns import MEASURES
from cloudhabit.particles.instrument import AIRCRAFT, CAMPAIGNS, HABIT
from cloudhabit.particles.labels.reading import Label
from cloudhabit.particles.probes.known import DEFAULT_PROBE
from cloudhabit.particles.rows import RowSettings
from cloudhabit.particles.runs.campaigns import tabulate_campaigns, workspace_flight
from cloudhabit.particles.runs.run import ParticleRun
from cloudhabit.particles.sources import Part
from cloudhabit.particles.tables.reading import ParticleTable, open_table
from cloudhabit.particles.training.settings import ProbeSettings
from cloudhabit.service.explorer.catalogue import Catalogue, open_catalogue

RULES = "rules"
SUGGESTIONS = BUILD / "suggestions.parquet"
LOOSE = "labelled pictures"  # in place of a campaign


def suggesting_model(reference: str | None, classes: Sequence[str]) -> Model | None:
    """None stands for the geometric rules."""
    if reference == RULES:
        return None
    champion = HABIT.paths.champion if HABIT.paths.champion.is_dir() else None
    model = open_model(reference or champion, "cpu")
    if set(model.card.classes) <= set(classes):
        return model
    if reference:
        raise InputError(f"{model.card.name} has other classes than labels.classes in params.yaml")
    return None


def workspace_catalogue(
    settings: ProbeSettings, model: Model | None, label_files: object, stated: Callable[[], list[Label]]
) -> Catalogue:
    files = fingerprint(
        *(file for folder in (CAMPAIGNS, AIRCRAFT) if folder.is_dir() for file in files_under(folder))
    )
    suggester = model.card.model_dump() if model else settings.labels.classes
    key = Path.cwd(), files, label_files, suggester, settings.extract, settings.flight
    with FileLock(BUILD / "suggestions.lock"):  # two people may start at once
        return open_catalogue(key, lambda: _table(settings, model, stated()))


def _table(settings: ProbeSettings, model: Model | None, labels: Sequence[Label]) -> ParticleTable:
    row_settings = RowSettings(model, settings.extract.pixel_size_um)
    tabulate_campaigns("label", row_settings, SUGGESTIONS, workspace_flight(settings.flight))
    table = open_table(SUGGESTIONS)
    pictures = {
        label.frame.particle_id: Part(label.source, LOOSE, [label.frame]) for label in labels if label.frame
    }
    for group in table.groups(["particle_id"]):
        pictures = {
            name: pictures[name] for name in sorted(pictures.keys() - set(group["particle_id"].to_pylist()))
        }
    loose = list(ParticleRun([], row_settings, parts=pictures.values()).tables()) if pictures else []
    schema = next(table.groups()).schema

    def read_groups(columns: Sequence[str]) -> Iterator[pa.Table]:
        for group in chain(table.groups(), (_conformed(each, schema) for each in loose)):
            yield (group if model else _by_rules(group, settings.labels.classes)).select(columns)

    columns = table.columns + ([] if model else ["habit", "model"])
    return replace(table, name=str(CAMPAIGNS), columns=columns, read_groups=read_groups)


def _conformed(rows: pa.Table, schema: pa.Schema) -> pa.Table:
    """Loose pictures belong to no flight, so they get no time and no aircraft's state."""
    own = set(rows.column_names) - {"time"}
    return pa.table(
        [rows[each.name] if each.name in own else pa.nulls(len(rows), each.type) for each in schema],
        schema=schema,
    )


def _by_rules(group: pa.Table, classes: Sequence[str]) -> pa.Table:
    measures = group.select([column.name for column in MEASURES]).to_pylist()
    habits = (DEFAULT_PROBE.habit_by_rules(row if row["d_max_um"] else {}) for row in measures)
    group = group.append_column(
        "habit", pa.array([each if each in classes else None for each in habits], pa.string())
    )
    return group.append_column("model", pa.repeat("the geometric rules", len(group)))
