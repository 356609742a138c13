"""Which frames the statistics count, and the tables that say so."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cloudhabit.core.statistics import wilson_interval
from cloudhabit.errors import InputError, nearest
from cloudhabit.particles.probes.known import DEFAULT_PROBE
from cloudhabit.particles.probes.probe import Probe
from cloudhabit.particles.rows import MAX_CUTOFF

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
    """By default, the ice statistics of Przybylo et al. (2022)."""

    include: Sequence[str] = ()  # classes to count although they are not ice
    max_cutoff: float = MAX_CUTOFF
    campaign: str | None = None


@dataclass(frozen=True)
class Census:
    frames: pd.DataFrame  # TEXTS, NUMBERS, time and kept; `habit` is empty for what is not from the probe
    classes: tuple[str, ...]
    left_out: tuple[str, ...]
    max_cutoff: float
    in_utc: bool
    probe: Probe

    @property
    def counted(self) -> list[str]:
        return [name for name in self.classes if name not in self.left_out]

    @property
    def classified(self) -> bool:
        return self.classes != (UNCLASSIFIED,)

    @property
    def noun(self) -> str:
        ice = self.classified and all(map(self.probe.is_ice, self.counted))
        return "ice particles" if ice else "particles"

    @property
    def rule(self) -> str:
        classes = "".join(f"{plural(name)}, " for name in self.left_out)
        return f"{classes}frames with no particle, and a cutoff of {100 * self.max_cutoff:g} % or more"


def spoken(name: str) -> str:
    return name.replace("_", " ")


def plural(name: str) -> str:
    return spoken(name).removesuffix("s") + "s"


def take_census(table: pd.DataFrame, selection: Selection, probe: Probe = DEFAULT_PROBE) -> Census:
    frames = _needed_columns(table)
    if selection.campaign is not None:
        if selection.campaign not in (known := frames["campaign"].unique()):
            raise InputError(
                f"No campaign is named '{selection.campaign}'. {nearest(selection.campaign, known)}"
            )
        frames = frames[frames["campaign"] == selection.campaign]
    classes = _classes(table)
    habits = frames["habit"] if "habit" in table else pd.Series(UNCLASSIFIED, frames.index)
    foreign = frames["flag"].str.contains(probe.foreign_flag, regex=False, na=False)
    frames = frames.assign(habit=pd.Categorical(habits.mask(foreign), classes))
    included = [_class(name, classes, probe) for name in selection.include]
    left_out = tuple(name for name in classes if not probe.is_ice(name) and name not in included)
    kept = _eligible(frames, left_out) & (frames["cutoff"] < selection.max_cutoff)
    in_utc = "time" in table and table["time"].dt.tz is not None
    return Census(frames.assign(kept=kept), classes, left_out, selection.max_cutoff, in_utc, probe)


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


def _eligible(frames: pd.DataFrame, left_out: Sequence[str]) -> pd.Series:
    return frames["habit"].notna() & ~frames["habit"].isin(left_out)


def campaign_table(census: Census) -> pd.DataFrame:
    """The paper's Table 4. As there, the share that is cut off is of what the columns before it leave."""
    frames = census.frames
    eligible = _eligible(frames, census.left_out)
    unusual = {"No habit": frames["habit"].isna(), "No particle": eligible & frames["cutoff"].isna()}
    reasons = {plural(name).capitalize(): frames["habit"] == name for name in census.left_out}
    reasons |= {heading: holds for heading, holds in unusual.items() if holds.any()}
    marks = reasons | {
        "all": True,
        "kept": frames["kept"],
        "cut": eligible & (frames["cutoff"] >= census.max_cutoff),
    }
    counts = pd.DataFrame(marks).groupby(frames["campaign"]).sum()
    if len(counts) > 1:
        counts = pd.concat([counts, counts.sum().to_frame("Total").T])
    columns = {
        "Campaign": counts.index,
        "Frames": counts["all"],
        **{heading: _with_share(counts[heading], counts["all"]) for heading in reasons},
        f"Cutoff ≥ {100 * census.max_cutoff:g} %": _with_share(counts["cut"], counts["cut"] + counts["kept"]),
        f"{census.noun.capitalize()} counted": _with_share(counts["kept"], counts["all"]),
    }
    return pd.DataFrame({heading: list(cells) for heading, cells in columns.items()})


def _with_share(counts: pd.Series, totals: pd.Series) -> list[str]:
    return [f"{k:,} ({100 * k / n:.1f} %)" if n else "0" for k, n in zip(counts, totals, strict=True)]


def habit_table(kept: pd.DataFrame, classes: Sequence[str]) -> pd.DataFrame:
    groups = kept.groupby("habit", observed=False)
    counts = groups.size()[classes].to_numpy()
    medians = groups[["d_max_um", "aspect_ratio", "confidence"]].median().loc[classes]
    table = pd.DataFrame(
        {
            "Habit": [spoken(name) for name in classes],
            "Count": counts,
            "Share, % (95 % interval)": share_cells(counts, np.full(len(counts), len(kept))),
            "Median size, µm": medians["d_max_um"].round().to_numpy(),
            "Median aspect ratio": medians["aspect_ratio"]
            .map("{:.2f}".format, na_action="ignore")
            .to_numpy(),
            "Median confidence": medians["confidence"].map("{:.2f}".format, na_action="ignore").to_numpy(),
        }
    )
    return table.dropna(axis="columns", how="all")


def share_cells(counts: np.ndarray, totals: np.ndarray) -> list[str]:
    cells = zip(counts / totals, *wilson_interval(counts, totals), strict=True)
    return [f"{100 * share:.1f} ({100 * low:.1f}–{100 * high:.1f})" for share, low, high in cells]
