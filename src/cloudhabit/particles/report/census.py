"""Which frames the statistics count, and why each of the others is left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cloudhabit.errors import InputError, nearest
from cloudhabit.particles.columns import ARTEFACT_FLAGS, MAX_CUTOFF, has_flag
from cloudhabit.particles.probes.known import DEFAULT_PROBE
from cloudhabit.particles.probes.probe import Probe
from cloudhabit.particles.report.confusion import Confusion, confusion_among

UNCLASSIFIED = "all_particles"
NO_CAMPAIGN = "(no campaign)"
TEXTS = ("particle_id", "source", "campaign", "habit", "flag", "time_source", "model")
NUMBERS = (
    "page",
    "pixel_size_um",
    "d_max_um",
    "aspect_ratio",
    "cutoff",
    "confidence",
    "air_temperature_c",
    "pressure_altitude_m",
    "gps_altitude_m",
    "latitude_deg",
    "longitude_deg",
)


@dataclass(frozen=True)
class Selection:
    """By default, the ice statistics of Przybylo et al. (2022), less the artefacts."""

    include: Sequence[str] = ()  # classes to count although they are not ice
    max_cutoff: float = MAX_CUTOFF
    campaign: str | None = None
    keep: Sequence[str] = ()  # of ARTEFACT_FLAGS, those whose frames count all the same


@dataclass(frozen=True)
class Census:
    # TEXTS, NUMBERS and time. `habit` is empty for what is not from the probe, `cut` names the first of
    # the cuts that a frame fails, and `kept` marks those that count.
    frames: pd.DataFrame
    classes: tuple[str, ...]
    left_out: tuple[str, ...]
    max_cutoff: float
    artefacts: tuple[str, ...]  # the flags that are left out
    in_utc: bool
    probe: Probe
    real_test: dict[str, Any] | None  # as the provenance has it
    parents: Mapping[str, str]  # of the model's subclasses

    @cached_property
    def confusion(self) -> Confusion:
        return confusion_among(self.counted, self.real_test)

    @property
    def counted(self) -> list[str]:
        return [name for name in self.classes if name not in self.left_out]

    @property
    def classified(self) -> bool:
        return self.classes != (UNCLASSIFIED,)

    @property
    def noun(self) -> str:
        ice = self.classified and all(self.probe.is_ice(name, self.parents) for name in self.counted)
        return "ice particles" if ice else "particles"

    @property
    def rule(self) -> str:
        classes = "".join(f"{plural(name)}, " for name in self.left_out)
        flags = f", and frames flagged {' or '.join(self.artefacts)}" if self.artefacts else ""
        return f"{classes}frames with no particle, a cutoff of {100 * self.max_cutoff:g} % or more{flags}"


def spoken(name: str) -> str:
    return name.replace("_", " ")


def plural(name: str) -> str:
    return spoken(name).removesuffix("s") + "s"


def take_census(
    table: pd.DataFrame,
    selection: Selection,
    probe: Probe = DEFAULT_PROBE,
    real_test: dict[str, Any] | None = None,
    parents: Mapping[str, str] | None = None,
) -> Census:
    frames, parents = _needed_columns(table), parents or {}
    if selection.campaign is not None:
        if selection.campaign not in (known := frames["campaign"].unique()):
            raise InputError(
                f"No campaign is named '{selection.campaign}'. {nearest(selection.campaign, known)}"
            )
        frames = frames[frames["campaign"] == selection.campaign]
    classes = _classes(table)
    habits = frames["habit"] if "habit" in table else pd.Series(UNCLASSIFIED, frames.index)
    # Tables of format 1 give such a picture a habit.
    foreign = has_flag(frames["flag"], [probe.foreign_flag])
    frames = frames.assign(habit=pd.Categorical(habits.mask(foreign), classes))
    included = [_class(name, classes, probe) for name in selection.include]
    included += [name for name, parent in parents.items() if parent in included]
    left_out = tuple(name for name in classes if not probe.is_ice(name, parents) and name not in included)
    artefacts = _artefacts(selection.keep)
    cuts = _cuts(frames, selection.max_cutoff, artefacts)
    kept = frames["habit"].notna() & ~frames["habit"].isin(left_out) & cuts.isna()
    in_utc = "time" in table and table["time"].dt.tz is not None
    frames = frames.assign(cut=cuts, kept=kept)
    return Census(
        frames, classes, left_out, selection.max_cutoff, artefacts, in_utc, probe, real_test, parents
    )


def _artefacts(keep: Sequence[str]) -> tuple[str, ...]:
    for flag in keep:
        if flag not in ARTEFACT_FLAGS:
            raise InputError(f"No frames are left out for the flag '{flag}'. {nearest(flag, ARTEFACT_FLAGS)}")
    return tuple(flag for flag in ARTEFACT_FLAGS if flag not in keep)


def _cuts(frames: pd.DataFrame, max_cutoff: float, artefacts: Sequence[str]) -> pd.Categorical:
    cuts = {
        "No particle": frames["cutoff"].isna(),
        f"Cutoff ≥ {100 * max_cutoff:g} %": frames["cutoff"] >= max_cutoff,
        **{spoken(flag).capitalize(): has_flag(frames["flag"], [flag]) for flag in artefacts},
    }
    return pd.Categorical.from_codes(np.select(list(cuts.values()), range(len(cuts)), -1), list(cuts))


def whole(frames: pd.DataFrame) -> pd.DataFrame:
    """Those that lie clear of the border. The size of any other is only a lower bound."""
    return frames[frames["cutoff"] == 0]


def _needed_columns(table: pd.DataFrame) -> pd.DataFrame:
    """A column that the table lacks comes out empty, so that no figure has to ask."""
    frames = table.reindex(columns=[*TEXTS, *NUMBERS, "time"]).astype(dict.fromkeys(TEXTS, "string"))
    for name in NUMBERS:
        try:
            frames[name] = frames[name].astype(float).replace([np.inf, -np.inf], np.nan)
        except ValueError as fault:
            raise InputError(f"The column `{name}` holds text ({fault}); blank those cells") from None
    if "time" in table and not pd.api.types.is_datetime64_any_dtype(table["time"]):
        raise InputError("The column `time` does not hold times; use the table as cloudhabit wrote it")
    times = pd.to_datetime(frames["time"], utc=True).dt.tz_localize(None).astype("datetime64[ms]")
    return frames.assign(time=times, campaign=frames["campaign"].fillna(NO_CAMPAIGN))


def _classes(table: pd.DataFrame) -> tuple[str, ...]:
    """In the model's order, those that it never chose included."""
    if "habit" not in table:
        return (UNCLASSIFIED,)
    # Aircraft variables follow `model`, and one may be named `p_static`.
    own = table.loc[:, :"model"] if "model" in table else table
    named = [name.removeprefix("p_") for name in own if name.startswith("p_")]
    return tuple(dict.fromkeys([*named, *sorted(table["habit"].dropna().unique())]))


def _class(name: str, classes: Sequence[str], probe: Probe) -> str:
    if (found := probe.class_named(name, classes)) is None:
        raise InputError(f"The table has no class '{name}'. {nearest(name, classes)}")
    return found
