"""The parts of a table that get figures of their own: its campaigns, or the flights of its one campaign."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

FLIGHT_GAP = np.timedelta64(3, "h")
# Every view costs about two seconds and up to a megabyte.
MAX_PARTS = 14


@dataclass(frozen=True)
class View:
    name: str
    frames: pd.DataFrame


def views_of(frames: pd.DataFrame) -> tuple[list[View], str]:
    """The whole, then its largest parts; and a remark if some parts get no view."""
    if frames["campaign"].nunique() > 1:
        whole, parts, kind = View("All campaigns", frames), frames["campaign"], "campaigns"
    else:
        whole, parts, kind = View(frames["campaign"].iloc[0], frames), _flights(frames["time"]), "flights"
    sizes = frames["kept"].groupby(parts).sum()
    if len(sizes) < 2:
        return [whole], ""
    shown = sorted(sizes.nlargest(MAX_PARTS).index)
    remark = (
        f"Only the {MAX_PARTS} largest of the {len(sizes):,} {kind} can be chosen; the first view holds all."
    )
    views = [whole, *(View(name, frames[parts == name]) for name in shown)]
    return views, remark if len(sizes) > MAX_PARTS else ""


def _flights(times: pd.Series) -> pd.Series:
    """Names each row's flight by its first frame."""
    ordered = times.dropna().sort_values()
    starts = ~(ordered.diff() <= FLIGHT_GAP)
    names = ordered[starts].dt.strftime("Flight of %Y-%m-%d %H:%M")
    return pd.Series(pd.Categorical.from_codes(starts.cumsum() - 1, names), ordered.index).reindex(
        times.index
    )
