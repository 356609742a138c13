"""What the page says about the table's making: its model, its doubts, and what was skipped."""

from typing import Any

import pandas as pd

from cloudhabit.particles.columns import FLAGS
from cloudhabit.particles.statistics.census import SIMULATED, Census

MAX_LISTED = 200
MAX_WARNINGS_AT_TOP = 6
TRAINED_ON = {"real": "real frames", "mixed": "real and simulated frames", "simulated": "simulation alone"}


def alerts(census: Census) -> list[str]:
    """What a reader must know before the first figure."""
    provenance = census.table.provenance
    texts = list(provenance.get("warnings", []))[:MAX_WARNINGS_AT_TOP]
    if SIMULATED in census.model_names:
        texts.insert(
            0, f"The model was {SIMULATED}. Check its habits against the gallery before you use them."
        )
    if provenance.get("format_version") == 1:
        texts.append(
            "An earlier release wrote this table. It flags no shattering, repeats or particles that are too "
            "small, so they are counted, and its outlines can miss pale and clear ice. Make it anew."
        )
    if errors := provenance.get("errors"):
        texts.append(f"Files skipped: {len(errors):,}. They are listed under “Skipped and doubtful”.")
    if not provenance:
        texts.append("The table's provenance is missing (a CSV keeps it in a .json file beside it).")
    return texts


def doubts(frames: pd.DataFrame, census: Census) -> dict[str, pd.DataFrame]:
    provenance = census.table.provenance
    lists = {
        "Files skipped": pd.DataFrame(provenance.get("errors", [])).rename(columns={"error": "why"}),
        "Files counted once": pd.DataFrame(provenance.get("repeats", [])),
        "Warnings": pd.DataFrame({"warning": provenance.get("warnings", [])}),
        "Flagged frames": _flags(frames["flag"]),
    }
    return {heading: table.rename(columns=str.capitalize) for heading, table in lists.items()}


def _flags(flags: pd.Series) -> pd.DataFrame:
    combinations = flags.value_counts().rename_axis("flag").reset_index(name="frames")
    single = combinations.assign(flag=combinations["flag"].map(lambda text: text.split(";"))).explode("flag")
    counts = single.groupby("flag", as_index=False)["frames"].sum()
    return counts.assign(meaning=counts["flag"].map(FLAGS))


def making(frames: pd.DataFrame, census: Census) -> pd.DataFrame:
    provenance = census.table.provenance
    sources = frames["time_source"].fillna("no time").value_counts()
    facts = {
        "Model": census.model_names if census.classified else None,
        "Trained on": TRAINED_ON.get((provenance.get("model") or {}).get("trained_on", "")),
        "Subclasses": [f"{name}, split from {parent}" for name, parent in census.parents.items()],
        "Mass": census.mass_law,
        "Written by": provenance.get("cloudhabit_version")
        and f"cloudhabit {provenance['cloudhabit_version']}",
        "Inputs": provenance.get("inputs"),
        **provenance.get("settings", {}),
        "Clock": "UTC" if census.survey.in_utc else "the probe's own; its zone is unknown",
        "Times taken from": [f"{source}: {count:,}" for source, count in sources.items()],
    }
    rows = [(name, _listed(value)) for name, value in facts.items() if value not in (None, [], {})]
    return pd.DataFrame(rows, columns=["What", "Value"])


def _listed(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_listed(each)}" for name, each in value.items())
    if not isinstance(value, list):
        return str(value)
    more = f" and {len(value) - MAX_LISTED:,} more" if len(value) > MAX_LISTED else ""
    return ", ".join(map(str, value[:MAX_LISTED])) + more
