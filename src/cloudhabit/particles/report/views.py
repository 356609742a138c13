"""The parts of a table that get figures of their own: its campaigns, else its flights, else its legs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cloudhabit.particles.statistics.legs import Leg

FLIGHT_GAP = np.timedelta64(3, "h")
# Every view costs about two seconds and up to a megabyte.
MAX_PARTS = 14
MAX_NAMED = 4


@dataclass(frozen=True)
class View:
    name: str
    frames: pd.DataFrame
    campaigns: int = 1

    def scope(self, shown: Sequence[str]) -> str:
        """What to call a figure in which only these campaigns have a particle."""
        if len(shown) >= self.campaigns:
            return self.name
        return ", ".join(shown) if len(shown) <= MAX_NAMED else f"{len(shown)} of {self.campaigns} campaigns"


def views_of(
    frames: pd.DataFrame, legs: Sequence[Leg] = (), leg: int | None = None
) -> tuple[list[View], str]:
    """The whole, then its largest parts; and a remark if some parts get no view."""
    campaigns = frames["campaign"].unique()
    if len(campaigns) > 1:
        whole, parts, kind = View("All campaigns", frames, len(campaigns)), frames["campaign"], "campaigns"
    else:
        whole = View(campaigns[0] + (f" leg {leg}" if leg else ""), frames)
        parts, kind = _flights(frames["time"], campaigns[0]), "flights"
        if parts.nunique() < 2:
            parts, kind = leg_names(frames, legs), "legs"
    sizes = frames["kept"].groupby(parts, observed=True).sum()
    if len(sizes) < 2:
        return [whole], ""
    shown = sizes.nlargest(MAX_PARTS).sort_index().index
    remark = (
        f"Only the {MAX_PARTS} largest of the {len(sizes):,} {kind} can be chosen; the first view holds all."
    )
    views = [whole, *(View(name, frames[parts == name]) for name in shown)]
    return views, remark if len(sizes) > MAX_PARTS else ""


def leg_names(frames: pd.DataFrame, legs: Sequence[Leg]) -> pd.Series:
    """The leg of each row that lies in one."""
    codes, times = np.full(len(frames), -1), frames["time"].to_numpy()
    for campaign, rows in frames.groupby("campaign").indices.items():
        if own := [number for number, leg in enumerate(legs) if leg.campaign == campaign]:
            starts, ends = np.array([(legs[k].start, legs[k].end) for k in own], times.dtype).T
            last = starts.searchsorted(times[rows], "right") - 1
            codes[rows] = np.where((last >= 0) & (times[rows] < ends[last]), np.take(own, last), -1)
    return pd.Series(pd.Categorical.from_codes(codes, [leg.name for leg in legs]), frames.index)


def _flights(times: pd.Series, campaign: str) -> pd.Series:
    """Names each row's flight by its first frame."""
    ordered = times.dropna().sort_values()
    starts = ~(ordered.diff() <= FLIGHT_GAP)
    names = [f"{campaign} flight of {start:%Y-%m-%d %H:%M}" for start in ordered[starts]]
    return pd.Series(pd.Categorical.from_codes(starts.cumsum() - 1, names), ordered.index).reindex(
        times.index
    )
