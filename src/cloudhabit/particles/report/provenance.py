"""What the page says about the table's making: its model, its doubts, and what was skipped."""

from typing import Any

import pandas as pd

from cloudhabit.particles.columns import FLAGS
from cloudhabit.particles.report.census import Census, spoken
from cloudhabit.particles.report.confusion import MIN_TESTED

MAX_LISTED = 200
MAX_WARNINGS_AT_TOP = 6
SIMULATED = "trained on simulation alone"
TRAINED_ON = {"real": "real frames", "mixed": "real and simulated frames", "simulated": "simulation alone"}


def model_names(census: Census, provenance: dict[str, Any]) -> str:
    """From the rows, which keep it when the provenance is lost or tables are joined."""
    model = provenance.get("model") or {}
    names = ", ".join(census.frames["model"].dropna().unique()) or model.get("name", "an unnamed model")
    simulated = model.get("trained_on") == "simulated" and SIMULATED not in names
    return f"{names} ({SIMULATED})" if simulated else names


def real_test(rows: pd.DataFrame, provenance: dict[str, Any]) -> dict[str, Any] | None:
    """The model's confusion on real test frames, unless another model gave some of the rows."""
    model = provenance.get("model") or {}
    return model.get("real_test") if "model" in rows and rows["model"].eq(model.get("name")).all() else None


def intervals(census: Census) -> list[str]:
    """What the intervals cover, and where they rest on little."""
    confusion = census.confusion
    if confusion.counts is None:
        return [
            "The intervals leave out the model's mistakes, so they are too narrow: "
            "the table holds no record of how it does on real test frames."
        ]
    texts = [
        "The 95 % intervals cover the chance of the count, and the model's confusion "
        f"between these habits on {confusion.counts.sum():,} real test frames."
    ]
    if untested := confusion.tested(0, 0):
        texts.append(f"No real test data, so the share is unchecked: {', '.join(map(spoken, untested))}.")
    if few := confusion.tested(1, MIN_TESTED - 1):
        texts.append(f"Fewer than {MIN_TESTED} real test frames: {', '.join(map(spoken, few))}.")
    return texts


def alerts(census: Census, provenance: dict[str, Any]) -> list[str]:
    """What a reader must know before the first figure."""
    texts = list(provenance.get("warnings", []))[:MAX_WARNINGS_AT_TOP]
    if SIMULATED in model_names(census, provenance):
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


def doubts(census: Census, provenance: dict[str, Any]) -> dict[str, pd.DataFrame]:
    lists = {
        "Files skipped": pd.DataFrame(provenance.get("errors", [])).rename(columns={"error": "why"}),
        "Files counted once": pd.DataFrame(provenance.get("repeats", [])),
        "Warnings": pd.DataFrame({"warning": provenance.get("warnings", [])}),
        "Flagged frames": _flags(census.frames["flag"]),
    }
    return {heading: table.rename(columns=str.capitalize) for heading, table in lists.items()}


def _flags(flags: pd.Series) -> pd.DataFrame:
    combinations = flags.value_counts().rename_axis("flag").reset_index(name="frames")
    single = combinations.assign(flag=combinations["flag"].map(lambda text: text.split(";"))).explode("flag")
    counts = single.groupby("flag", as_index=False)["frames"].sum()
    return counts.assign(meaning=counts["flag"].map(FLAGS))


def making(census: Census, provenance: dict[str, Any]) -> pd.DataFrame:
    sources = census.frames["time_source"].fillna("no time").value_counts()
    facts = {
        "Model": model_names(census, provenance) if census.classified else None,
        "Trained on": TRAINED_ON.get((provenance.get("model") or {}).get("trained_on", "")),
        "Subclasses": [f"{name}, split from {parent}" for name, parent in census.parents.items()],
        "Written by": provenance.get("cloudhabit_version")
        and f"cloudhabit {provenance['cloudhabit_version']}",
        "Inputs": provenance.get("inputs"),
        **provenance.get("settings", {}),
        "Clock": "UTC" if census.in_utc else "the probe's own; its zone is unknown",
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
