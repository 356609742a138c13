"""A first pass over a table, for what must be known before any row is counted."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date

import pyarrow as pa

from cloudhabit.particles.probes.known import probe_of
from cloudhabit.particles.statistics.columns import ALTITUDES, needed_columns
from cloudhabit.particles.tables.reading import ParticleTable

UNCLASSIFIED = "all_particles"


@dataclass(frozen=True)
class Survey:
    classes: tuple[str, ...]  # in the model's order, those that it never chose included
    spellings: dict[str, str]  # the class that is meant by each habit that someone typed otherwise
    own_classes: tuple[str, ...]  # that the model does not have
    models: tuple[str, ...]
    days: dict[str, set[date]]  # of each campaign
    in_utc: bool
    altitude: str  # the column of altitudes that has more values


def survey_table(table: ParticleTable) -> Survey:
    names = ["habit", "model", "campaign", "time", *ALTITUDES]
    habits: set[str] = set()
    models: dict[str, None] = {}
    days: defaultdict[str, set[date]] = defaultdict(set)
    altitudes, in_utc = Counter(dict.fromkeys(ALTITUDES, 0)), False
    for group in table.groups(names):
        frames = needed_columns(group, names)
        habits.update(frames["habit"].dropna().unique())
        models |= dict.fromkeys(frames["model"].dropna().unique())
        for campaign, times in frames["time"].dt.floor("D").groupby(frames["campaign"]):
            days[str(campaign)].update(day.date() for day in times.dropna().unique())
        altitudes.update(frames[list(ALTITUDES)].count().to_dict())
        in_utc |= any(pa.types.is_timestamp(each.type) and each.type.tz for each in group.schema)
    named = _model_classes(table.columns)
    probe = probe_of(table.provenance)
    meant = {each: probe.class_named(each, named or probe.classes) or each for each in sorted(habits)}
    return Survey(
        tuple(dict.fromkeys([*named, *meant.values()])) if "habit" in table.columns else (UNCLASSIFIED,),
        {typed: name for typed, name in meant.items() if typed != name},
        tuple(name for name in meant.values() if named and name not in named),
        tuple(models),
        dict(days),
        in_utc,
        max(ALTITUDES, key=altitudes.__getitem__),
    )


def respelt(group: pa.Table, survey: Survey) -> pa.Table:
    """With each habit as its class is spelt."""
    if not survey.spellings or (at := group.schema.get_field_index("habit")) < 0:
        return group
    return group.set_column(
        at, group.field(at), pa.array(group[at].to_pandas().replace(survey.spellings), group[at].type)
    )


def _model_classes(columns: list[str]) -> list[str]:
    """Aircraft variables follow `model`, and one may be named `p_static`."""
    own = columns[: columns.index("model")] if "model" in columns else columns
    return [name.removeprefix("p_") for name in own if name.startswith("p_")]
