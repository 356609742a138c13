"""Which frames the statistics count, and why each of the others is left out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cloudhabit.core.terminal import counted
from cloudhabit.errors import InputError, nearest
from cloudhabit.particles.columns import ARTEFACT_FLAGS, has_flag
from cloudhabit.particles.mass import WATER_KG_M3, sphere_kg
from cloudhabit.particles.probes.known import probe_of
from cloudhabit.particles.probes.probe import Probe
from cloudhabit.particles.statistics.confusion import Confusion, confusion_among
from cloudhabit.particles.statistics.legs import Leg, find_legs
from cloudhabit.particles.statistics.selection import Selection, selected_rows
from cloudhabit.particles.statistics.survey import UNCLASSIFIED, Survey, survey_table
from cloudhabit.particles.tables.reading import ParticleTable

SIMULATED = "trained on simulation alone"


@dataclass(frozen=True)
class Census:
    """The rules by which one table is counted."""

    table: ParticleTable
    survey: Survey
    selection: Selection
    probe: Probe
    left_out: tuple[str, ...]  # classes
    artefacts: tuple[str, ...]  # the flags that are left out
    parents: Mapping[str, str]  # of the model's subclasses

    def groups(self, names: Iterable[str]) -> Iterator[pd.DataFrame]:
        """Runs of the selected frames, `marked`."""
        wanted, empty = [*names, "habit", "flag", "cutoff", "d_max_um"], True
        for frames in selected_rows(self.table, self.survey, self.selection, wanted, lambda: self.legs):
            empty &= frames.empty
            yield self.marked(frames)
        if empty:
            filters = "; ".join(self.selection.filters)
            raise InputError(
                f"{self.table.name} has no rows{filters and f' that pass the filters: {filters}'}"
            )

    def frames(self, names: Iterable[str]) -> pd.DataFrame:
        return pd.concat(self.groups(names), ignore_index=True)

    def marked(self, frames: pd.DataFrame) -> pd.DataFrame:
        """`habit` is empty for what is not from the probe, `cut` names the first of the cuts that a frame
        fails, and `kept` marks those that count."""
        habits = frames["habit"] if self.classified else pd.Series(UNCLASSIFIED, frames.index)
        # Tables of format 1 give such a picture a habit.
        habits = habits.mask(has_flag(frames["flag"], [self.probe.foreign_flag]))
        frames = frames.assign(habit=pd.Categorical(habits, self.classes), cut=self._cuts(frames))
        if "mass" in frames and self.drops:
            as_water = sphere_kg(frames["d_max_um"], WATER_KG_M3)
            frames["mass"] = frames["mass"].mask(frames["habit"].isin(self.drops), as_water)
        return frames.assign(kept=frames["habit"].isin(self.counted) & frames["cut"].isna())

    def _cuts(self, frames: pd.DataFrame) -> pd.Categorical:
        most = self.selection.max_cutoff
        cuts = {
            "No particle": frames["cutoff"].isna(),
            f"Cutoff ≥ {100 * most:g} %": frames["cutoff"] >= most,
            **{spoken(flag).capitalize(): has_flag(frames["flag"], [flag]) for flag in self.artefacts},
        }
        return pd.Categorical.from_codes(np.select(list(cuts.values()), range(len(cuts)), -1), list(cuts))

    @cached_property
    def legs(self) -> list[Leg]:
        return find_legs(self.table)

    @cached_property
    def confusion(self) -> Confusion:
        """The model's on real test frames, unless another model gave some of the rows."""
        model = self.table.provenance.get("model") or {}
        tested = model.get("real_test") if self.survey.models == (model.get("name"),) else None
        return confusion_among(self.counted, tested)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.survey.classes

    @property
    def counted(self) -> list[str]:
        return [name for name in self.classes if name not in self.left_out]

    @property
    def drops(self) -> list[str]:
        return [name for name in self.counted if self.parents.get(name, name) in self.probe.drops]

    @property
    def classified(self) -> bool:
        return self.classes != (UNCLASSIFIED,)

    @property
    def noun(self) -> str:
        ice = self.classified and all(self.probe.is_ice(name, self.parents) for name in self.counted)
        return "ice particles" if ice else "particles"

    def so_many(self, count: int) -> str:
        return counted(count, self.noun.removesuffix("s"))

    @property
    def rule(self) -> str:
        classes = "".join(f"{plural(name)}, " for name in self.left_out)
        flags = f", and frames flagged {' or '.join(self.artefacts)}" if self.artefacts else ""
        cutoff = 100 * self.selection.max_cutoff
        return f"{classes}frames with no particle, a cutoff of {cutoff:g} % or more{flags}"

    @property
    def mass_law(self) -> str:
        law = self.selection.law_for(self.table)
        named = law.description if law else self.table.provenance.get("mass_law", "the table's column")
        return named + "".join(f"; {plural(name)} weigh as water" for name in self.drops)

    @property
    def origin(self) -> list[str]:
        """The filters and the model, for a figure's notes."""
        own = "".join(f" It has no class '{name}'." for name in self.survey.own_classes)
        return self.selection.notes + ([f"Habits by {self.model_names}.{own}"] if self.classified else [])

    @property
    def model_names(self) -> str:
        """From the rows, which keep it when the provenance is lost or tables are joined."""
        model = self.table.provenance.get("model") or {}
        names = ", ".join(self.survey.models) or model.get("name", "an unnamed model")
        simulated = model.get("trained_on") == "simulated" and SIMULATED not in names
        return f"{names} ({SIMULATED})" if simulated else names


def take_census(table: ParticleTable, selection: Selection) -> Census:
    if not 0 < selection.max_cutoff <= 1:
        raise InputError(f"The largest cutoff is a share, above 0 and at most 1, not {selection.max_cutoff}")
    survey, probe = survey_table(table), probe_of(table.provenance)
    parents = (table.provenance.get("model") or {}).get("parents") or {}
    included = [_class(name, survey.classes, probe) for name in selection.include]
    included += [name for name, parent in parents.items() if parent in included]
    left_out = [name for name in survey.classes if not probe.is_ice(name, parents) and name not in included]
    return Census(table, survey, selection, probe, tuple(left_out), _artefacts(selection.keep), parents)


def whole(frames: pd.DataFrame) -> pd.DataFrame:
    """Those that lie clear of the border. The size of any other is only a lower bound."""
    return frames[frames["cutoff"] == 0]


def spoken(name: str) -> str:
    return name.replace("_", " ")


def plural(name: str) -> str:
    return spoken(name).removesuffix("s") + "s"


def _artefacts(keep: Sequence[str]) -> tuple[str, ...]:
    for flag in keep:
        if flag not in ARTEFACT_FLAGS:
            raise InputError(f"No frames are left out for the flag '{flag}'. {nearest(flag, ARTEFACT_FLAGS)}")
    return tuple(flag for flag in ARTEFACT_FLAGS if flag not in keep)


def _class(name: str, classes: Sequence[str], probe: Probe) -> str:
    if (found := probe.class_named(name, classes)) is None:
        raise InputError(f"The table has no class '{name}'. {nearest(name, classes)}")
    return found
