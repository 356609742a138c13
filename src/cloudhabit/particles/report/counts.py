"""The report's tables: what was counted, what each cut removes, the habits' shares, and the legs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cloudhabit.particles.report.views import leg_names
from cloudhabit.particles.statistics.census import Census, plural, spoken, whole
from cloudhabit.particles.statistics.legs import Leg
from cloudhabit.particles.statistics.tally import WEIGHTS, Weight


def campaign_table(frames: pd.DataFrame, census: Census) -> pd.DataFrame:
    """The paper's Table 4. As there, a cut's share is of the frames that the classes left out leave."""
    classes = {plural(name).capitalize(): frames["habit"] == name for name in census.left_out}
    if (foreign := frames["habit"].isna()).any():
        classes["No habit"] = foreign
    eligible = frames["habit"].isin(census.counted)
    cuts = _cuts(frames, eligible)
    marks = classes | cuts | {"all": True, "eligible": eligible, "kept": frames["kept"]}
    counts = _with_total(pd.DataFrame(marks).groupby(frames["campaign"]).sum())
    return pd.DataFrame(
        {
            "Campaign": counts.index,
            "Frames": counts["all"].to_numpy(),
            **{heading: _with_share(counts[heading], counts["all"]) for heading in classes},
            **{heading: _with_share(counts[heading], counts["eligible"]) for heading in cuts},
            f"{census.noun.capitalize()} counted": _with_share(counts["kept"], counts["all"]),
        }
    )


def cuts_table(frames: pd.DataFrame, census: Census) -> pd.DataFrame:
    """By habit, since a cut that falls unevenly changes the shares."""
    eligible, kept = frames["habit"].isin(census.counted), frames["kept"]
    marks = _cuts(frames, eligible) | {"Counted": kept, "Counted, not sized": kept & (frames["cutoff"] > 0)}
    by_habit = pd.DataFrame(marks | {"all": True}).groupby(frames["habit"], observed=False).sum()
    counts = _with_total(by_habit.loc[census.counted].rename(index=spoken))
    shares = {heading: _with_share(counts[heading], counts["all"]) for heading in marks}
    return pd.DataFrame({"Habit": counts.index, "Frames": counts["all"].to_numpy(), **shares})


def _cuts(frames: pd.DataFrame, eligible: pd.Series) -> dict[str, pd.Series]:
    cuts = {heading: eligible & (frames["cut"] == heading) for heading in frames["cut"].cat.categories}
    return {heading: holds for heading, holds in cuts.items() if holds.any() or heading.startswith("Cutoff")}


def _with_total(counts: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([counts, counts.sum().to_frame("Total").T]) if len(counts) > 1 else counts


def _with_share(counts: pd.Series, totals: pd.Series) -> list[str]:
    return [f"{k:,} ({100 * k / n:.1f} %)" if n else "0" for k, n in zip(counts, totals, strict=True)]


def habit_table(kept: pd.DataFrame, census: Census) -> pd.DataFrame:
    classes, confusion = census.counted, census.confusion
    counts = kept["habit"].value_counts()[classes].to_numpy()

    def medians(frames: pd.DataFrame, column: str) -> pd.Series:
        return frames.groupby("habit", observed=False)[column].median().loc[classes]

    def shares(weight: Weight) -> list[str] | None:
        weights = weight.of(kept)
        sums, squares = (
            (weights**power).groupby(kept["habit"], observed=False).sum().loc[classes].to_numpy()[:, None]
            for power in (1, 2)
        )
        return [cell for (cell,) in confusion.cells(sums, squares)] if sums.any() else None

    def ratios(values: pd.Series) -> np.ndarray:
        return values.map("{:.2f}".format, na_action="ignore").to_numpy()

    table = pd.DataFrame(
        {
            "Habit": [spoken(name) for name in classes],
            "Count": counts,
            **{f"Share by {name}, % (95 % interval)": shares(weight) for name, weight in WEIGHTS.items()},
            "Median size, µm": medians(whole(kept), "d_max_um").round().to_numpy(),
            "Median aspect ratio": ratios(medians(whole(kept), "aspect_ratio")),
            "Median confidence": ratios(medians(kept, "confidence")),
            "Real test frames": None if confusion.counts is None else confusion.counts.sum(axis=1),
        }
    )
    return table.dropna(axis="columns", how="all")


def legs_tables(frames: pd.DataFrame, legs: Sequence[Leg]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The legs that hold any of the frames, and their stretches in cloud."""
    counted = frames["kept"].groupby(leg_names(frames, legs), observed=True).sum()
    legs = [leg for leg in legs if leg.name in counted]
    rows = [
        {
            "Campaign": leg.campaign,
            "Leg": leg.number,
            **_period(leg.start, leg.end),
            "Kind": leg.kind,
            "Altitude, m": np.round(leg.altitude_m, -1),
            "Temperature, °C": round(leg.air_temperature_c, 1),
            "In cloud, s": leg.in_cloud_s,
            "Stretches": len(leg.in_cloud),
            "Particles counted": counted[leg.name],
        }
        for leg in legs
    ]
    stretches = [
        {"Campaign": leg.campaign, "Leg": leg.number, **_period(*each)}
        for leg in legs
        for each in leg.in_cloud
    ]
    return pd.DataFrame(rows).dropna(axis="columns", how="all"), pd.DataFrame(stretches)


def _period(start: pd.Timestamp, end: pd.Timestamp) -> dict[str, str]:
    return {
        "From": f"{start:%Y-%m-%d %T}",
        "To": f"{end:%T}" if end.date() == start.date() else f"{end:%Y-%m-%d %T}",
    }
