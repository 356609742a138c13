"""The filters that `summarise` and `report` share."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import pandas as pd
import pyarrow as pa

from cloudhabit.errors import InputError, nearest
from cloudhabit.particles.columns import FLAGS, MAX_CUTOFF
from cloudhabit.particles.mass import DEFAULT_LAW, LAWS, MassLaw
from cloudhabit.particles.statistics.columns import needed_columns
from cloudhabit.particles.statistics.legs import Leg
from cloudhabit.particles.statistics.periods import parse_time
from cloudhabit.particles.statistics.survey import Survey, respelt
from cloudhabit.particles.statistics.where import Condition, parse_condition
from cloudhabit.particles.tables.reading import ParticleTable

SIZES = ("d_max_um", "area_um2")


@dataclass(frozen=True)
class Selection:
    """By default, the ice statistics of Przybylo et al. (2022), less the artefacts."""

    include: Sequence[str] = ()  # classes to count although they are not ice
    max_cutoff: float = MAX_CUTOFF
    campaign: str | None = None
    keep: Sequence[str] = ()  # of ARTEFACT_FLAGS, those whose frames count all the same
    where: str | None = None
    start: str | None = None
    end: str | None = None
    leg: int | None = None
    mass_law: str | None = None  # in place of the table's own masses

    @property
    def filters(self) -> list[str]:
        """In words."""
        named = {
            "campaign": self.campaign,
            "leg": self.leg,
            "from": self.start,
            "to": self.end,
            "where": self.where,
        }
        return [f"{name} {value}" for name, value in named.items() if value]

    @property
    def notes(self) -> list[str]:
        return [f"Filters: {'; '.join(self.filters)}."] if self.filters else []

    def law_for(self, table: ParticleTable) -> MassLaw | None:
        """None if the table's own masses are used."""
        if self.mass_law and self.mass_law not in LAWS:
            raise InputError(f"No mass law is named '{self.mass_law}'. {nearest(self.mass_law, LAWS)}")
        return LAWS[self.mass_law] if self.mass_law else None if "mass" in table.columns else DEFAULT_LAW


def selected_rows(
    table: ParticleTable,
    survey: Survey,
    selection: Selection,
    names: Iterable[str],
    legs: Callable[[], list[Leg]],
) -> Iterator[pd.DataFrame]:
    """Runs of the rows that pass the filters, with these columns and those that the filters need."""
    names, law = list(dict.fromkeys([*names, "campaign", "time"])), selection.law_for(table)
    campaign, leg = _campaign(selection.campaign, survey), None
    if selection.leg is not None:
        leg = _leg(selection.leg, campaign, legs())
        campaign = leg.campaign
    starts, ends = _period(selection, survey, campaign, leg)
    condition = condition_of(selection.where, [*table.columns, "mass"], survey.classes, survey.days)
    wanted = {*names, *(condition.columns if condition else ())}
    for group in table.groups(wanted | set(SIZES) if law and "mass" in wanted else wanted):
        group = respelt(group, survey)
        if law and "mass" in wanted:
            group = with_mass(group, law)
        frames = needed_columns(group.filter(condition.holds(group)) if condition else group, names)
        if campaign is not None:
            frames = frames[frames["campaign"] == campaign]
        if starts:
            frames = frames[frames["time"] >= max(starts)]
        yield frames[frames["time"] < min(ends)] if ends else frames


def condition_of(
    where: str | None, columns: Collection[str], classes: Collection[str], campaigns: Collection[str]
) -> Condition | None:
    choices = {"habit": classes, "campaign": campaigns, "flag": FLAGS}
    return parse_condition(where, columns, choices) if where and where.strip() else None


def with_mass(group: pa.Table, law: MassLaw) -> pa.Table:
    sizes = needed_columns(group, SIZES)
    masses = pa.array(law.mass_kg(*sizes.to_numpy().T), from_pandas=True)
    return group.select([name for name in group.column_names if name != "mass"]).append_column("mass", masses)


def _campaign(name: str | None, survey: Survey) -> str | None:
    if name is not None and name not in survey.days:
        raise InputError(f"No campaign is named '{name}'. {nearest(name, survey.days)}")
    return name


def _leg(number: int, campaign: str | None, legs: Sequence[Leg]) -> Leg:
    own = [leg for leg in legs if campaign in (None, leg.campaign)]
    if not own:
        raise InputError("No particle has a time, so there are no legs")
    if len(campaigns := {leg.campaign for leg in own}) > 1:
        raise InputError(f"Each campaign has its own legs, so name one too: {', '.join(sorted(campaigns))}")
    if not 1 <= number <= len(own):
        raise InputError(f"{own[0].campaign} has the legs 1 to {len(own)}; its report lists them")
    return own[number - 1]


def _period(
    selection: Selection, survey: Survey, campaign: str | None, leg: Leg | None
) -> tuple[list[datetime], list[datetime]]:
    """The times that rows must not lie before, and those that they must."""
    days = {day for name, own in survey.days.items() if campaign in (None, name) for day in own}
    days = {day for day in days if not leg or leg.start.date() <= day <= leg.end.date()}
    starts = [parse_time(selection.start, survey.in_utc, days)] if selection.start else []
    ends = [parse_time(selection.end, survey.in_utc, days, closing=True)] if selection.end else []
    if starts and ends and starts[0] >= ends[0]:
        raise InputError(f"The period must start before it ends, not from {starts[0]} to {ends[0]}")
    return ([*starts, leg.start], [*ends, leg.end]) if leg else (starts, ends)
